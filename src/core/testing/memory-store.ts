import assert from 'node:assert';
import type { Contract } from '../contract/contract.js';
import { addNumbers } from '../values/decimal.js';
import { instantAt } from '../values/instant.js';
import { own, type Values } from '../values/value.js';
import type { Json } from '../values/json.js';
import { nothingRecalled, type Recollection } from '../provenance/provenance.js';
import { readOutput, reportsFailure } from '../decision/calls/connector-output.js';
import type { Call, Decision, StoredRecord, Unchanged } from '../decision/decision.js';
import { Gathered, StableIds, type Missing, type MissingConversation } from '../decision/missing.js';
import { decideRequest, type Request } from '../decision/request.js';
import { timeOfEdge } from '../decision/state/meter.js';
import { nothingStored, recordKey, State, type StateKey } from '../decision/state/state.js';
import { increaseOf, totalKey } from '../decision/stages/totals.js';

/** A decision that has changed nothing yet. */
export interface Preview {
  readonly decision: Decision;
  readonly idsUsed: number;
}

/** The pipeline with no database: for contract tests, and wherever real data must not be touched. */
export class MemoryStore {
  /** Nothing is ever committed, so every write stays in it. */
  readonly #state = new State();
  readonly #readings = new Map<string, { readonly atMs: number; readonly total: string }[]>();
  /** By id: the latest decision on each held proposal, which is the answer to the same proposal again. */
  readonly #pending = new Map<string, Decision>();
  #ids = 0;
  /** Every call that was committed. None is sent. */
  readonly calls: Call[] = [];
  /** How many held proposals were carried out because people approved them. */
  approvals = 0;
  /** Stands in for other systems: the answer to a fact, or `undefined` if the fetch fails. */
  facts: (operation: string, args: Values) => Json | undefined = () => undefined;
  /** The `recordKey` of each record that was looked for and not found. */
  readonly missed = new Set<string>();
  /** Stands in for stored conversations. It must answer for every value asked about. */
  recollect: (missing: MissingConversation) => Recollection = ({ values }) => nothingRecalled(values);

  constructor(
    public contract: Contract,
    public nowMs: number,
  ) {}

  /** Stores records that no rule has seen. They count towards `draws_down` totals, and not towards limits. */
  seed(records: readonly StoredRecord[]): void {
    for (const record of records) {
      const write = { ...record, operation: 'create' } as const;
      this.#state.set('records', recordKey(write.entity, write.id), write).uncommitted.push(write);
      for (const draw of this.contract.entities.get(write.entity)?.draws ?? []) {
        const anchorId = own(write.data, draw.reference);
        const increase = increaseOf(write, draw.field);
        if (!increase || typeof anchorId !== 'string') continue;
        const key = totalKey(this.contract, draw, anchorId);
        this.#state.set('totals', key, addNumbers(increase, this.#state.get('totals', key) ?? '0'));
      }
    }
  }

  /** A store that goes on from here by itself. */
  fork(): MemoryStore {
    const copy = new MemoryStore(this.contract, this.nowMs);
    copy.#state.merge(this.#state);
    for (const write of this.#state.uncommitted) copy.#state.uncommitted.push(write);
    for (const [meter, readings] of this.#readings) copy.#readings.set(meter, readings);
    for (const [id, decision] of this.#pending) copy.#pending.set(id, decision);
    for (const call of this.calls) copy.calls.push(call);
    copy.#ids = this.#ids;
    copy.approvals = this.approvals;
    copy.facts = this.facts;
    copy.recollect = this.recollect;
    return copy;
  }

  /** `undefined` if the request left everything as it was. */
  run(request: Request): Decision | undefined {
    const result = this.preview(request);
    if (!('decision' in result)) return request.kind === 'propose' ? this.#pending.get(result.id) : undefined;
    this.commit(result);
    return result.decision;
  }

  preview(request: Request): Preview | Unchanged {
    const now = instantAt(this.nowMs);
    for (const [key] of this.#state.entries('pastMeters')) this.#load({ table: 'pastMeters', key });
    const gathered = new Gathered();
    let drawn = this.#ids;
    const ids = new StableIds(() => `00000000-0000-7000-8000-${String(++drawn).padStart(12, '0')}`);
    for (;;) {
      const nextId = ids.rewound();
      let used = 0;
      const newId = (): string => {
        used += 1;
        return nextId();
      };
      const result = decideRequest(this.contract, request, this.#state, { now, newId, gathered });
      if (result.kind === 'undecided') {
        this.#supply(result.missing, gathered);
        continue;
      }
      return result.kind === 'unchanged' ? result : { decision: result, idsUsed: used };
    }
  }

  /** Lets time pass, and ends the proposals that expire meanwhile. */
  advance(ms: number): Decision[] {
    this.nowMs += ms;
    return [...this.#state.entries('held')].flatMap(([id]) => this.run({ kind: 'expire', id }) ?? []);
  }

  record(entity: string, id: string): StoredRecord | undefined {
    return this.#state.get('records', recordKey(entity, id)) ?? undefined;
  }

  records(): StoredRecord[] {
    return [...this.#state.entries('records')].flatMap(([, record]) => record ?? []);
  }

  #supply(missing: Missing, gathered: Gathered): void {
    switch (missing.kind) {
      case 'keys':
        for (const key of missing.keys) this.#load(key);
        return;
      case 'conversation':
        gathered.addConversation(this.recollect(missing));
        return;
      case 'facts':
        for (const fact of missing.facts) {
          const answer = this.facts(fact.operation.name, fact.args);
          const isGiven = answer !== undefined && !reportsFailure(fact.operation, answer);
          gathered.addFact(fact, (isGiven && readOutput(fact.operation, answer)) || null);
        }
        return;
      case 'calls':
        assert.fail('No call is ever under way here, since none is sent.');
    }
  }

  /** For a preview of this store as it stands, or of the one that it was just forked from. */
  commit({ decision, idsUsed }: Preview): void {
    this.#ids += idsUsed;
    this.#state.apply(decision);
    if (decision.outcome === 'allowed' && !decision.dryRun) {
      this.calls.push(...(decision.calls ?? []));
      if (decision.review) this.approvals += 1;
    }
    if (decision.outcome === 'pending' && !decision.dryRun) this.#pending.set(decision.id, decision);
    else this.#pending.delete(decision.id);
    for (const [meter, total] of decision.dryRun ? [] : decision.updates.entries('meters')) {
      this.#readings.set(meter, [...(this.#readings.get(meter) ?? []), { atMs: this.nowMs, total }]);
    }
  }

  #load({ table, key }: StateKey): void {
    if (table === 'pastMeters') {
      const [edge = '', meter = ''] = key.split('/');
      const past = this.#readings.get(meter)?.findLast(({ atMs }) => atMs <= timeOfEdge(edge, this.nowMs));
      this.#state.set(table, key, past?.total ?? '0');
    } else {
      if (table === 'records') this.missed.add(key);
      this.#state.set(table, key, nothingStored[table]);
    }
  }
}
