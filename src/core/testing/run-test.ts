import type { Contract } from '../contract/contract.js';
import type { Location } from '../contract/diagnostic.js';
import type { Call, Decision, Effect, StoredRecord } from '../decision/decision.js';
import { compareCreated, compareRecord, type Difference } from './compare-records.js';
import { StepError, Scenario } from './scenario.js';
import { fullNameOf, isCalled } from './rule-names.js';
import type { Expected, Step, TestCase } from './test-case.js';
import { presentFinding } from '../decision/present.js';
import { compareAnswer } from './compare-answer.js';
import { Invariants } from './invariants.js';
import { compareItems } from './query-step.js';

export interface Failure {
  readonly at: Location;
  /** As in `step 2, propose payment.create (time 3 of 5)`. */
  readonly step: string;
  readonly differences: readonly Difference[];
  readonly findings: readonly { readonly rule: string; readonly effect: Effect; readonly message: string }[];
}

/** Stops at the first step that fails. Adds the full name of each rule that fires to `fired`. */
export function runTest(contract: Contract, test: TestCase, fired: Set<string>): Failure | undefined {
  const scenario = new Scenario(contract, test.nowMs, test.given, test.conversation);
  scenario.answers.push(...test.answers);
  const invariants = new Invariants(test.invariants, test);
  const [broken] = invariants.brokenIn(scenario.store);
  if (broken) {
    const differences = invariants.differencesIn(scenario.store);
    return { at: broken.at, step: 'before the first step', differences, findings: [] };
  }
  for (const [index, step] of test.steps.entries()) {
    const { differences, decisions, time } = runStep(scenario, step, invariants, fired);
    if (differences.length === 0) continue;
    const repetition = step.repeat > 1 ? ` (time ${time} of ${step.repeat})` : '';
    const findings = decisions
      .flatMap((decision) => decision.findings)
      .map((finding) => ({
        rule: fullNameOf(finding),
        effect: finding.effect,
        message: presentFinding(finding).message,
      }));
    return { at: step.at, step: `step ${index + 1}, ${step.title}${repetition}`, differences, findings };
  }
  return undefined;
}

function runStep(
  scenario: Scenario,
  { act, answers, repeat, expected }: Step,
  invariants: Invariants,
  fired: Set<string>,
): { differences: Difference[]; decisions: Decision[]; time: number } {
  scenario.answers.push(...answers);
  const created: StoredRecord[] = [];
  const sent: Call[] = [];
  for (let time = 1; ; time += 1) {
    let decisions: Decision[] = [];
    try {
      if (act.kind === 'query')
        return {
          differences: compareItems(act.expected, scenario.answer(act), scenario.idOf),
          decisions,
          time,
        };
      decisions = scenario.take(act);
      for (const { findings, writes, calls = [], dryRun } of decisions) {
        for (const finding of findings) fired.add(fullNameOf(finding));
        if (dryRun) continue;
        created.push(...writes.filter(({ operation }) => operation === 'create'));
        sent.push(...calls);
      }
      const differences = [
        ...compareOutcome(expected, decisions),
        ...compareRules(expected, decisions),
        ...compareAnswer(scenario.store.contract, expected, decisions[0], scenario.idOf),
        ...invariants.differencesIn(scenario.store),
      ];
      if (differences.length > 0) return { differences, decisions, time };
      if (time < repeat) continue;
      const left = [
        ...compareRecords(expected, scenario, created),
        ...compareCalls(expected, scenario, sent),
      ];
      return { differences: left, decisions, time };
    } catch (error) {
      if (!(error instanceof StepError)) throw error;
      const difference = { subject: 'the step', expected: 'It can be taken.', actual: error.message };
      return { differences: [difference], decisions, time };
    }
  }
}

function compareOutcome({ outcome }: Expected, [decision]: readonly Decision[]): Difference[] {
  if (!outcome || outcome === decision?.outcome) return [];
  return [{ subject: 'outcome', expected: outcome, actual: decision?.outcome ?? 'none' }];
}

function compareRules({ rules }: Expected, decisions: readonly Decision[]): Difference[] {
  if (!rules) return [];
  const findings = decisions.flatMap((decision) => decision.findings);
  const allFired = rules.every((name) => findings.some((finding) => isCalled(finding, name)));
  const names = findings.map((finding) => rules.find((name) => isCalled(finding, name)));
  if (allFired && !names.includes(undefined)) return [];
  const actual = new Set(findings.map((finding, index) => names[index] ?? fullNameOf(finding)));
  return [{ subject: 'rules', expected: `[${rules.join(', ')}]`, actual: `[${[...actual].join(', ')}]` }];
}

function compareRecords(
  expected: Expected,
  { store, idOf }: Scenario,
  created: readonly StoredRecord[],
): Difference[] {
  // A later effect may have changed a new record, or deleted it.
  const standing = created.flatMap(({ entity, id }) => store.record(entity, id) ?? []);
  return [
    ...expected.records.flatMap(({ entity, id, fields }) =>
      compareRecord(
        entity,
        id(idOf),
        fields === 'absent' ? fields : fields(idOf),
        store.record(entity.name, id(idOf)),
      ),
    ),
    ...expected.created.flatMap(({ entity, records }) =>
      compareCreated(
        'record',
        entity,
        records.map((fields) => fields(idOf)),
        standing.filter((record) => record.entity === entity.name),
      ),
    ),
  ];
}

function compareCalls({ calls }: Expected, { idOf }: Scenario, sent: readonly Call[]): Difference[] {
  return calls.flatMap(({ entity, records }) =>
    compareCreated(
      'call',
      entity,
      records.map((fields) => fields(idOf)),
      sent.filter(({ operation }) => operation === entity.name).map(({ args }) => ({ data: args })),
    ),
  );
}
