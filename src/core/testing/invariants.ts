import type { StoredRecord } from '../decision/decision.js';
import { refersTo } from '../decision/state/referrers.js';
import { recordKey } from '../decision/state/state.js';
import { initialName, tablePrefix } from '../expression/check/lookup.js';
import { compareText } from '../expression/compare.js';
import type { Context } from '../expression/expression.js';
import { instantAt } from '../values/instant.js';
import type { Value, Values } from '../values/value.js';
import type { Difference } from './compare-records.js';
import type { MemoryStore } from './memory-store.js';
import type { Invariant, Start } from './test-case.js';

const nsPerMs = 1_000_000n;

/** Judges a store by a file's invariants. One that fails to evaluate is broken. */
export class Invariants {
  /** Under the entity `initial.<entity>`. */
  readonly #initial: ReadonlyMap<string, StoredRecord>;
  readonly #startMs: number;

  constructor(
    readonly all: readonly Invariant[],
    { given, nowMs }: Start,
  ) {
    const records = given.map((record) => ({ ...record, entity: `${initialName}.${record.entity}` }));
    this.#initial = new Map(records.map((record) => [recordKey(record.entity, record.id), record]));
    this.#startMs = nowMs;
  }

  brokenIn(store: MemoryStore): Invariant[] {
    const context = this.contextOf(store);
    return this.all.filter(({ assert }) => assert.evaluate(context) !== true);
  }

  differencesIn(store: MemoryStore): Difference[] {
    return this.brokenIn(store).map(({ name, assert }) => ({
      subject: `invariant ${name}`,
      expected: assert.source.trim().replace(/\s*\n\s*/g, ' '),
      actual:
        assert.evaluate(this.contextOf(store)) === false
          ? 'false'
          : 'It fails to evaluate, as when a record that it reads does not exist.',
    }));
  }

  contextOf(store: MemoryStore): Context {
    const known = new Map<string, Value | undefined>();
    const present = contextOn(store, (name) => {
      if (!known.has(name)) known.set(name, this.#variable(store, name));
      return known.get(name);
    });
    return {
      ...present,
      record: (entity, id) => this.#initial.get(recordKey(entity, id))?.data ?? present.record(entity, id),
    };
  }

  #variable(store: MemoryStore, name: string): Value | undefined {
    if (name === 'elapsed') return String(BigInt(store.nowMs - this.#startMs) * nsPerMs);
    if (name === 'approvals') return String(store.approvals);
    if (name === 'calls') return callsOf(store);
    const entity = name.slice(tablePrefix.length);
    const records = store.contract.entities.has(entity) ? store.records() : [...this.#initial.values()];
    return idsOf(records.filter((record) => record.entity === entity));
  }
}

/** Lets an expression read every record of a store, whoever may read it. */
export function contextOn(store: MemoryStore, variable: Context['variable']): Context {
  return {
    variable: (name) => (name === 'now' ? instantAt(store.nowMs) : variable(name)),
    record: (entity, id) => store.record(entity, id)?.data,
    mayRead: () => true,
    referrers: ({ owner, entity, field: name }, id) => {
      const field = store.contract.entities.get(entity)?.fields.get(name);
      const refers = (record: StoredRecord): boolean =>
        field !== undefined &&
        record.entity === entity &&
        refersTo(field, record.data, { entity: owner, id });
      return idsOf(store.records().filter(refers));
    },
  };
}

function idsOf(records: readonly StoredRecord[]): string[] {
  return records.map(({ id }) => id).sort(compareText);
}

function callsOf({ contract, calls }: MemoryStore): Values {
  const byConnector = new Map<string, Values>();
  for (const { name, connector } of contract.operations.values()) {
    const made = calls.filter(({ operation }) => operation === name).map(({ args }) => args);
    const member = name.slice(connector.name.length + 1);
    byConnector.set(connector.name, { ...byConnector.get(connector.name), [member]: made });
  }
  return Object.fromEntries(byConnector);
}
