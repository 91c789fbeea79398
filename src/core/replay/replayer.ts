import type { Action, Contract } from '../contract/contract.js';
import { actorOf } from '../decision/actor.js';
import { withRuleNames, asRulesJudge } from '../decision/actions/given-input.js';
import { confirmationsOf } from '../decision/approval/review.js';
import type { Decision, Finding, Outcome, Proposal, Write } from '../decision/decision.js';
import { Draft } from '../decision/draft.js';
import { freezeId } from '../decision/freeze.js';
import { withJsonTextRead } from '../decision/json-text.js';
import { Gathered, type FactRequest } from '../decision/missing.js';
import { decideRequest, undecidable, type Request } from '../decision/request.js';
import { secretInputs } from '../decision/secret-inputs.js';
import { Candidate } from '../decision/stages/candidate.js';
import { applyLimits } from '../decision/stages/limit.js';
import { applyBindings } from '../decision/stages/param-binding.js';
import { takeInput } from '../decision/stages/shape.js';
import { recordKey, type Tables } from '../decision/state/state.js';
import type { DecisionLeaf } from '../log/leaf.js';
import { canonicalJson } from '../values/canonical.js';
import { subtractNumbers } from '../values/decimal.js';
import { instantAt } from '../values/instant.js';
import type { Era } from './era.js';
import { PastRecords } from './past-records.js';
import { PastState, type World } from './past-state.js';
import { Lack, type Need, type PastEntry, type PastRequest } from './past.js';
import type { UntoldReason } from './report.js';
import { Tally } from './tally.js';
import { Totals, type Amounts } from './totals.js';
import type { Windows } from './windows.js';

/** An entry of a kept request that was allowed or held. */
interface Kept extends PastEntry {
  readonly leaf: DecisionLeaf;
  readonly request: PastRequest;
  readonly era: Era;
  readonly nowMs: number;
}

/** What an entry does to the replay, or what must be loaded first. */
type Step = Need[] | (() => void);

/** Stands for the id of a record or a call that the real decision did not make. */
const unusedId = (entry: Kept, count: number): string =>
  `${entry.leaf.decision.slice(0, 24)}${String(count).padStart(12, '0')}`;

/**
 * Decides the log's entries again, in order. Records are always as they really were. Totals, windows, freezes and
 * holds are the replayed contract's own. Like `decide()`, it fetches nothing, and says what it lacks.
 */
export class Replayer {
  readonly tally = new Tally();
  readonly world: World;
  /** The decisions that really are still held, and that the replay has allowed or denied. */
  readonly #ended = new Map<string, Outcome>();
  /** By position within the span: 1 if the entry's writes would not have been made. */
  readonly #undone: Uint8Array;

  constructor(
    contract: Contract,
    windows: Windows,
    guarded: World['guarded'],
    /** Entries before its start only fill the totals and windows. */
    private readonly span: { readonly start: number; readonly end: number },
  ) {
    const records = new PastRecords(contract);
    this.world = {
      contract,
      records,
      totals: new Totals(contract, records),
      windows,
      freezes: new Map(),
      held: new Map(),
      guarded,
    };
    this.#undone = new Uint8Array(span.end - span.start);
  }

  /** How many totals, readings and holds it cannot do without. */
  get size(): number {
    const { totals, windows, held, freezes } = this.world;
    return totals.size + windows.size + held.size * 20 + freezes.size + this.#ended.size;
  }

  /** What the entry would need if it came next. It changes nothing, so later entries can be loaded for together. */
  foresee(entry: PastEntry, era: Era): Need[] {
    const step = this.#plan(entry, era);
    return Array.isArray(step) ? step : [];
  }

  /** Takes the next entry, unless it returns something to load first. */
  take(entry: PastEntry, era: Era): Need[] {
    const step = this.#plan(entry, era);
    if (Array.isArray(step)) return step;
    step();
    for (const write of entry.writes) this.world.records.apply(write);
    return [];
  }

  #plan(entry: PastEntry, era: Era): Step {
    const { leaf, request, position } = entry;
    const { totals, freezes } = this.world;
    if (leaf.type === 'call')
      return () => {
        totals.followCall(leaf);
      };
    if (leaf.type !== 'decision' || leaf.dry_run) return nothing;
    const { freeze, outcome, action } = leaf;
    if (freeze && action === 'agents:lift') return () => freezes.delete(freezeId(freeze));
    // The service's own entries, such as those of a migration, have a colon in their action.
    if (action?.includes(':') || (leaf.repeats && outcome === 'pending')) return nothing;
    const isInSpan = position >= this.span.start;
    if (!request || outcome === 'denied') {
      return () => {
        if (leaf.held && outcome !== 'pending') this.#forget(leaf.decision);
        if (isInSpan && !(leaf.review && outcome === 'denied'))
          this.tally.untold(outcome === 'denied' ? 'denied' : 'not_kept');
      };
    }
    const kept = { ...entry, leaf, request, era, nowMs: Date.parse(leaf.at) };
    const writes = this.#realWrites(kept);
    if (Array.isArray(writes)) return writes;
    return isInSpan ? this.#decide(kept, writes.known) : this.#asItHappened(kept, writes.known);
  }

  /** Those that can be told, each with the record as it was before. */
  #realWrites({ writes, request, era }: Kept): Need[] | { known: Write[] } {
    const { contract, records } = this.world;
    const needs: Need[] = [];
    const known: Write[] = [];
    for (const { entity, id, isCreate, after, data } of writes) {
      const own = known.findLast((write) => write.id === id && write.entity === entity);
      const earlier =
        isCreate || own
          ? undefined
          : contract.entities.get(entity)?.table
            ? { record: request.consulted?.get('records', recordKey(era.formerName(entity) ?? '', id)) }
            : records.version(recordKey(entity, id));
      if (earlier instanceof Lack) {
        if (typeof earlier.cause !== 'string') needs.push(earlier.cause);
        continue;
      }
      const before = isCreate ? undefined : (own ?? earlier?.record)?.data;
      if (!after || (!isCreate && !before)) continue;
      const operation = isCreate ? 'create' : after.record ? 'update' : 'delete';
      const write = { entity, id, version: after.record?.version ?? 0, operation, data, before } as const;
      if (!after.hidesSecrets) known.push(write);
    }
    return needs.length > 0 ? needs : { known };
  }

  #decide(entry: Kept, writes: readonly Write[]): Step {
    const { leaf, request, era } = entry;
    const { contract, held } = this.world;
    const id = leaf.decision;
    const untold = (reason: UntoldReason): Step => this.#asItHappened(entry, writes, reason);
    const earlier = this.#ended.get(id);
    // Nobody would have been asked to approve it, and an agent that got its way would not have asked again.
    if (earlier === 'allowed' || (earlier && leaf.review))
      return () => {
        this.#conclude(entry, writes, earlier);
      };
    if (leaf.review && !held.has(id)) return untold('held_earlier');
    if (!leaf.review && !request.proposal) return untold('not_kept');
    if (entry.lacksWrites) return untold('records');

    const { identity, proposal } = request;
    const obstacle = proposal && this.#obstacleIn(proposal, era);
    if (obstacle) return untold(obstacle);
    const asked: Request = proposal
      ? { kind: 'propose', identity, proposal: era.proposalToday(proposal) }
      : { kind: 'review', identity, id, verdict: 'approve' };
    const gathered = new Gathered();
    gathered.conversation = request.gathered?.conversation;
    for (;;) {
      const past = new PastState(this.world, era, request, entry.nowMs);
      let made = 0;
      const replaying = { id, newIds: request.newIds };
      const context = {
        now: instantAt(entry.nowMs),
        newId: () => unusedId(entry, made++),
        gathered,
        replaying,
      };
      let result: ReturnType<typeof decideRequest>;
      try {
        result = decideRequest(contract, asked, past.state, context);
      } catch {
        // The service denies what it cannot decide.
        result = undecidable(contract, asked, past.state, context);
      }
      if (past.needs.length > 0) return past.needs;
      if (past.obstacle === 'sensitive') return untold('sensitive');
      if (result.kind !== 'undecided') {
        const decision = result.kind === 'decided' && (proposal ?? result.review) ? result : undefined;
        return () => {
          this.#record(entry, writes, past, decision);
        };
      }
      const { missing } = result;
      if (missing.kind === 'conversation') return untold('conversation');
      const reason =
        missing.kind === 'facts'
          ? this.#addFacts(entry, missing.facts, gathered)
          : (past.obstacle ?? 'records');
      if (reason) return untold(reason);
    }
  }

  /** Why the kept proposal does not show what the replayed contract would have been sent, or may not be shown to it. */
  #obstacleIn(proposal: Proposal, era: Era): UntoldReason | undefined {
    const former = era.contract.actions.get(proposal.action);
    if (!former) return undefined;
    if (this.#holdsSecrets(proposal, era)) return 'sensitive';
    const bound = inputOf(former).boundFields.map(({ name }) => name);
    if (bound.length === 0 || (former.kind === 'record' && former.operation === 'delete')) return undefined;
    const today = era.proposalToday({ ...proposal, unset: bound });
    const action = this.world.contract.actions.get(today.action);
    const isOpen = (name: string): boolean => {
      const field = action && inputOf(action).fields.get(name);
      return field !== undefined && !field.bind;
    };
    return today.unset.some(isOpen) ? 'bound_value' : undefined;
  }

  #holdsSecrets({ action }: Proposal, { contract }: Era): boolean {
    const former = this.world.guarded && contract.actions.get(action);
    return former !== undefined && secretInputs(contract, former).length > 0;
  }

  /** Returns why one of them cannot be had. */
  #addFacts(
    { request, era }: Kept,
    facts: readonly FactRequest[],
    gathered: Gathered,
  ): UntoldReason | undefined {
    for (const fact of facts) {
      const { operation, args } = fact;
      const outputs = era.contract.operations.get(operation.name)?.output.fields.values() ?? [];
      if (this.world.guarded && [...outputs].some(({ sensitive }) => sensitive)) return 'sensitive';
      const answer = request.gathered?.facts.get(canonicalJson([era.contract.id, operation.name, args]));
      if (answer === undefined || !era.answersAlike(operation)) return 'facts';
      gathered.addFact(fact, answer);
    }
    return undefined;
  }

  /** With no `decision`, an approval has left the proposal held, since the replayed contract waits for somebody else. */
  #record(entry: Kept, writes: readonly Write[], past: PastState, decision: Decision | undefined): void {
    const { leaf } = entry;
    const { held, freezes } = this.world;
    const waiting = held.get(leaf.decision);
    const now = decision?.outcome ?? 'pending';
    const findings: readonly Finding[] = decision?.findings ?? (waiting ? confirmationsOf(waiting) : []);
    if (now !== leaf.outcome) this.tally.changed(leaf, now, findings);
    else
      this.tally.unchanged(
        past.positionsRead.some((position) => this.#undone[position - this.span.start] === 1),
      );
    if (leaf.outcome === 'allowed' && now !== 'allowed') this.#undone[entry.position - this.span.start] = 1;

    const drawn: Amounts = new Map();
    if (decision) {
      const { updates } = decision;
      for (const [key, total] of updates.entries('totals'))
        drawn.set(key, subtractNumbers(total, past.get('totals', key) ?? '0'));
      for (const [key, freeze] of updates.entries('freezes')) if (freeze) freezes.set(key, freeze);
      this.#addReadings(entry, updates);
      if (now === 'pending' && decision.held) held.set(leaf.decision, decision.held);
    }
    this.#conclude(entry, writes, now, drawn);
  }

  #conclude(
    { leaf, request, era }: Kept,
    writes: readonly Write[],
    now: Outcome,
    drawn: Amounts = new Map(),
  ): void {
    // What the replay drew when it allowed a held proposal is now in the real totals, and goes back with those.
    const isReturnable = this.#ended.get(leaf.decision) !== 'allowed';
    this.world.totals.settle(era, request, writes, drawn, isReturnable ? leaf : undefined);
    // A hold that never was has no approval in the log, so it stays unapproved and spends nothing.
    if (leaf.outcome === 'allowed' || now !== 'pending') this.#forget(leaf.decision);
    if (leaf.outcome === 'pending' && now !== 'pending') this.#ended.set(leaf.decision, now);
  }

  /** Counts what an entry really spent in the replayed contract's limits, without judging it. */
  #asItHappened(entry: Kept, writes: readonly Write[], reason?: UntoldReason): Step {
    const { leaf, request, era } = entry;
    const { contract, totals } = this.world;
    const { identity, proposal, gathered: told } = entry.origin ?? request;
    const end = (): void => {
      if (reason) this.tally.untold(reason);
      this.#forget(leaf.decision);
    };
    if (leaf.outcome !== 'allowed' || (leaf.review && !entry.origin)) return end;

    const gathered = new Gathered();
    gathered.conversation = told?.conversation;
    const today = proposal && (entry.origin ? proposal : era.proposalToday(proposal));
    const mayCount = !this.#holdsSecrets(
      { action: leaf.action ?? '', input: {}, unset: [], dryRun: false },
      era,
    );
    for (;;) {
      const past = new PastState(this.world, era, request, entry.nowMs);
      const context = { now: instantAt(entry.nowMs), newId: () => leaf.decision, gathered };
      const draft = new Draft(contract, actorOf(contract, identity), past.state, context);
      draft.input = today && mayCount ? boundInput(draft, today) : undefined;
      if (past.needs.length > 0) return past.needs;
      if (draft.missingFacts.length > 0 && !this.#addFacts(entry, draft.missingFacts, gathered)) continue;
      for (const write of writes) draft.write(write);
      applyLimits(draft);
      if (past.needs.length > 0) return past.needs;
      return () => {
        this.#addReadings(entry, draft.updates);
        if (draft.input) totals.addBeyond(totals.newDrawsOf(era, draft.input), request, leaf);
        end();
      };
    }
  }

  #addReadings({ nowMs }: Kept, updates: Tables): void {
    for (const [meter, total] of updates.entries('meters'))
      this.world.windows.add(meter, { atMs: nowMs, total });
  }

  #forget(decision: string): void {
    this.world.held.delete(decision);
    this.#ended.delete(decision);
  }
}

function nothing(): void {
  // The entry is no proposal, or changed nothing.
}

function inputOf(action: Action): Extract<Action, { kind: 'named' }>['input'] {
  return action.kind === 'named' ? action.input : action.entity;
}

/** A named action's input as limits count it, whatever its rules would say. */
function boundInput(draft: Draft, given: Proposal): Write | undefined {
  const { contract } = draft;
  const action = contract.actions.get(given.action);
  if (action?.kind !== 'named') return undefined;
  const proposal = withRuleNames(contract, withJsonTextRead(contract, given));
  const input = new Candidate(draft, action.input, '', undefined);
  const sent = asRulesJudge(contract, action, proposal.input);
  takeInput(input, { ...proposal, input: sent, unset: [] });
  applyBindings(input, proposal, action.facts);
  return input.toWrite();
}
