import assert from 'node:assert';
import { presentCall } from '../../calls/present-call.js';
import { readTrial } from '../../../../core/testing/read/trial.js';
import { Scenario } from '../../../../core/testing/scenario.js';
import type { Contract, Operation } from '../../../../core/contract/contract.js';
import { currenciesOf, type Currencies } from '../../../../core/contract/currencies.js';
import type { Diagnostic } from '../../../../core/contract/diagnostic.js';
import type { Finding, Outcome, Write } from '../../../../core/decision/decision.js';
import {
  presentFields,
  presentFinding,
  presentHold,
  type AwaitedApproval,
} from '../../../../core/decision/present.js';
import type { JsonObject } from '../../../../core/values/json.js';
import type { ShownCall } from '../../calls/calls.schemas.js';
import { presentReturns, type PresentedReturns } from '../../../../core/decision/answers/returns.js';

export interface TrialDecision extends PresentedReturns {
  readonly outcome: Outcome;
  readonly findings: readonly Finding[];
  readonly awaiting: readonly AwaitedApproval[];
  /** If it is pending, what it would write and call once approved. */
  readonly writes: readonly TrialWrite[];
  readonly calls: readonly ShownCall[];
}

interface TrialWrite {
  readonly operation: Operation;
  readonly entity: string;
  readonly id: string;
  readonly before: JsonObject | null;
  readonly after: JsonObject | null;
  readonly currencies?: Currencies;
}

export function runTrial(contract: Contract, text: string): TrialDecision | { diagnostics: Diagnostic[] } {
  const trial = readTrial(contract, text);
  if ('diagnostics' in trial) return trial;
  const scenario = new Scenario(contract, trial.nowMs, trial.given, trial.conversation);
  scenario.answers.push(...trial.answers);
  const [decision] = scenario.take(trial.act);
  assert(decision);
  const { writes, calls = [] } = decision.held ?? decision;
  return {
    outcome: decision.outcome,
    findings: decision.findings.map(presentFinding),
    awaiting: (decision.held?.holds ?? []).map(presentHold),
    ...presentReturns(contract, decision),
    writes: writes.map((write) => presentWrite(contract, write)),
    calls: calls.map((call) => presentCall(contract, call)),
  };
}

/** Sensitive fields are shown too: every value is the caller's own sample. */
function presentWrite({ entities }: Contract, { operation, entity, id, data, before }: Write): TrialWrite {
  const fields = entities.get(entity)?.fields;
  return {
    operation,
    entity,
    id,
    before: before ? presentFields(fields, before, 'human') : null,
    after: operation === 'delete' ? null : presentFields(fields, data, 'human'),
    currencies: currenciesOf(fields?.values()),
  };
}
