import assert from 'node:assert';
import type { Contract } from '../../core/contract/contract.js';
import type { Decision, Write } from '../../core/decision/decision.js';
import { originsKey, storedOrigins, withoutOrigins } from '../../core/decision/origins/origins.js';
import { reliedFields, type ReliedFields } from '../../core/decision/relied-fields.js';
import { sameValue } from '../../core/decision/stages/candidate.js';
import { drawnBy, isDrawnInTables } from '../../core/decision/stages/totals.js';
import { anchorKey, recordKey, Tables, type StateKey } from '../../core/decision/state/state.js';
import { isRecordId } from '../../core/decision/state/term.js';
import { compareNumbers } from '../../core/expression/compare.js';
import { addNumbers } from '../../core/values/decimal.js';
import { own, type Values } from '../../core/values/value.js';
import {
  BatchSpoiled,
  type BatchView,
  type RecordWriter,
  type WriteResult,
} from '../records/record-store.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import { ApplicationSession, Hindered, prepared } from './application-session.js';
import { isView } from './catalog.js';
import { isIdOpen, isIdUsed, updatesWithIds, withIds } from './made-ids.js';
import type { MappedTable } from './mapped-table.js';
import { refusal, refusalByMapping, refusalOfCascade } from './refusals.js';
import { formOf, rowChangeOf, rowsOf, statementOf, type ReturnedRow, type RowChange } from './row-changes.js';
import { refuseChangedRow } from './unmapped-columns.js';
import { refuseCascade, unrestoredField } from './restored-rows.js';
import { addRowDraws } from './row-draws.js';
import { addNote } from './row-notes.js';
import { groupBy } from './group-by.js';
import type { TableReader } from './table-reader.js';
import { isListedAsReferrer } from './usage.js';

// Deferred constraints are checked once all of a decision's rows are written, and never left for the commit.
const deferConstraints = { text: 'SET CONSTRAINTS ALL DEFERRED' };
const checkConstraints = { text: 'SET CONSTRAINTS ALL IMMEDIATE' };

// It runs behind the writes, whose table locks keep a trigger from being added.
const triggeredSql = `SELECT name FROM unnest($1::text[]) AS name WHERE EXISTS (
  SELECT FROM pg_trigger WHERE NOT tgisinternal AND tgenabled <> 'D'
    AND tgrelid = ANY (name::regclass::oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(name::regclass))))`;

/** Whether a write to the table changes nothing that decisions read, besides its own record. */
const isolated = new WeakMap<MappedTable, boolean>();

interface DeferredWrite {
  readonly decision: Decision;
  readonly write: Write;
  /** How many earlier writes of the batch are to the same row. */
  readonly turn: number;
  /** A later decision has looked at it, and so relies on its being stored as it was decided. */
  wasRead: boolean;
}

/**
 * Writes one batch's decisions to an application's tables, and hands the rest of their writes to `ownRecords`.
 * Plain writes are deferred, and made in a few statements. Any other is made at once, and ends the batch.
 */
export class TableWriter implements RecordWriter {
  readonly #contract: Contract;
  readonly #session: ApplicationSession;
  readonly #deferred: DeferredWrite[] = [];
  /** By `recordKey`. */
  readonly #turns = new Map<string, number>();
  /** In order, and as stored. */
  readonly #written: Write[] = [];

  constructor(
    private readonly transaction: LogTransaction,
    private readonly batch: BatchView,
    private readonly reader: TableReader,
    private readonly ownRecords: RecordWriter,
  ) {
    this.#contract = reader.contract;
    this.#session = new ApplicationSession(transaction.connection, reader.ourSchema);
  }

  async write(decision: Decision): Promise<WriteResult> {
    const rows = decision.writes.filter((write) => this.#isRow(write));
    const refused = rows.map(({ entity }) => refusalByMapping(this.reader.mapping, entity)).find(Boolean);
    if (refused) return refused;
    if (rows.length === 0) return this.ownRecords.write(decision);
    const cascade = decision.erasure && rows.map((row) => refusalOfCascade(this.#tableOf(row))).find(Boolean);
    if (cascade) return cascade;
    if (this.#canDefer(decision, rows)) {
      await this.#writeOwn(decision);
      const writes = decision.writes.map((write) =>
        this.#isRow(write) ? this.#defer(decision, write) : write,
      );
      return { kind: 'deferred', writes };
    }
    if (this.#deferred.length > 0) return { kind: 'next_batch' };

    const stored = await this.#session.attempt(() => this.#writeNow(decision), !decision.dryRun);
    if (stored instanceof Hindered) return stored.hindrance;
    await this.#writeOwn(stored);
    if (!decision.dryRun) this.#written.push(...stored.writes.filter((write) => this.#isRow(write)));
    return { kind: 'stored', decision: stored, endsBatch: !decision.dryRun };
  }

  async finish(): Promise<ReadonlyMap<Decision, Decision>> {
    const stored =
      this.#deferred.length > 0
        ? await this.#session.together(() => this.#writeDeferred())
        : new Map<Decision, Decision>();
    for (const writes of groupBy(this.#written, ({ entity, id }) => recordKey(entity, id)).values()) {
      const last = writes.at(-1);
      assert(last);
      addNote(this.transaction.rows, last);
      addRowDraws(this.transaction.rows, this.#contract, this.#tableOf(last), writes);
    }
    await this.ownRecords.finish();
    return stored;
  }

  #canDefer(decision: Decision, rows: readonly Write[]): boolean {
    if (decision.dryRun || decision.undoes || this.batch.isAlone) return false;
    return rows.every((write) => {
      const table = this.#tableOf(write);
      if (!this.#isIsolated(table)) return false;
      if (!isIdOpen(decision, write)) return true;
      // Later decisions can name a row whose key is made of its fields, or list it as a referrer, and need its real id.
      return !(
        isIdUsed(decision, write) ||
        isKeyedByFields(table) ||
        isListedAsReferrer(this.#contract, write.entity)
      );
    });
  }

  #isIsolated(table: MappedTable): boolean {
    let known = isolated.get(table);
    if (known === undefined) {
      const { oid, ancestors, triggers } = table.relation;
      const sharesRows = ({ relation }: MappedTable): boolean =>
        isView(relation) ||
        relation.oid === oid ||
        ancestors.includes(relation.oid) ||
        relation.ancestors.includes(oid);
      const others = [...this.reader.mapping.tables.values()].filter((other) => other !== table);
      isolated.set(table, (known = !triggers.some(({ isEnabled }) => isEnabled) && !others.some(sharesRows)));
    }
    return known;
  }

  /** Returns the write as later decisions are to see it. */
  #defer(decision: Decision, write: Write): Write {
    const key = recordKey(write.entity, write.id);
    const deferred = { decision, write, turn: this.#turns.get(key) ?? 0, wasRead: false };
    this.#turns.set(key, deferred.turn + 1);
    this.#deferred.push(deferred);
    return {
      ...write,
      get data(): Values {
        deferred.wasRead = true;
        return write.data;
      },
    };
  }

  async #writeDeferred(): Promise<Map<Decision, Decision>> {
    const changes = this.#deferred.map((each) => ({ ...each, ...this.#changeOf(each.decision, each.write) }));
    changes.sort((a, b) => a.turn - b.turn);
    const groups = [...groupBy(changes, (change) => `${change.turn}${formOf(change)}`).values()];
    const tables = [...new Set(changes.map(({ table }) => table))];
    // Constraints that are not deferred by default stay so, since one decision must not mend what another breaks.
    const results = await this.#session.send([
      ...groups.map(statementOf),
      checkConstraints,
      prepared(triggeredSql, [tables.map(({ sql }) => sql)]),
    ]);
    const triggered = (results.at(-1)?.rows ?? []) as { name: string }[];
    for (const table of tables)
      if (triggered.some(({ name }) => name === table.sql)) isolated.set(table, false);
    if (triggered.length > 0) throw new BatchSpoiled();

    const stored = new Map<Write, Write>();
    groups.forEach((group, at) => {
      const rows = rowsOf(group, results[at]);
      group.forEach((change, place) => {
        const write = this.#asStored(change.decision, change, rows[place]);
        if (change.wasRead && !sameValue(write.data, change.write.data)) throw new BatchSpoiled();
        stored.set(change.write, write);
      });
    });
    for (const { write } of this.#deferred) this.#written.push(stored.get(write) ?? write);
    return new Map(
      this.#deferred.map(({ decision }) => [
        decision,
        { ...decision, writes: decision.writes.map((write) => stored.get(write) ?? write) },
      ]),
    );
  }

  /** Row by row, so that each knows the ids that the database gave to those before it. */
  async #writeNow(decision: Decision): Promise<Decision> {
    const ids = new Map<string, string>();
    const writes: Write[] = [];
    /** By `recordKey`: each row's last change, and its place in `writes`. */
    const last = new Map<string, [RowChange, number]>();
    let hasSideEffects = false;
    for (const decided of decision.writes) {
      let write = withIds(decided, ids);
      if (this.#isRow(write)) {
        const change = this.#changeOf(decision, write);
        if (decision.undoes) {
          await refuseChangedRow(this.#session, change);
          await refuseCascade(this.#session, change);
        }
        const [, result] = await this.#session.send([deferConstraints, statementOf([change])]);
        write = this.#asStored(decision, change, rowsOf([change], result)[0]);
        if (change.isIdOpen) ids.set(decided.id, write.id);
        last.set(recordKey(write.entity, write.id), [change, writes.length]);
        hasSideEffects ||= !this.#isIsolated(change.table);
      }
      writes.push(write);
      const read = decision.rowsReadAfter?.get(writes.length);
      if (read && hasSideEffects)
        await this.#checkRead(decision, withIds([...read], ids), (key) => writes[last.get(key)?.[1] ?? -1]);
    }

    // RETURNING does not show what an AFTER trigger does, so all that the rules relied on is read again.
    const draws = this.#drawsOf(writes);
    const keys = [...last.keys(), ...draws.map(({ anchor }) => anchor)].map((key): StateKey => ({
      table: 'records',
      key,
    }));
    const [, after] = await Promise.all([
      this.#session.send([checkConstraints]),
      this.#readAgain([
        ...keys,
        ...draws
          .filter(({ isDrawnByRows }) => isDrawnByRows)
          .map(({ key }): StateKey => ({ table: 'applicationDraws', key })),
      ]),
    ]);
    for (const [key, [change, place]] of last) {
      const row = after.get('records', key);
      if (!row !== (change.write.operation === 'delete'))
        throw new Hindered(refusal('The database refused it: a trigger undid the write.'));
      if (row)
        writes[place] = { ...this.#asStored(decision, change, row), unmapped: writes[place]?.unmapped };
    }
    for (const draw of draws) this.#checkDraw(draw, after, last.has(draw.anchor));

    const updates = await updatesWithIds(this.transaction.connection, decision, ids);
    return {
      ...decision,
      writes,
      updates,
      calls: withIds(decision.calls, ids),
      returned: withIds(decision.returned, ids),
    };
  }

  async #readAgain(keys: readonly StateKey[]): Promise<Tables> {
    const found = new Tables();
    for (const [{ table, key }, value] of await this.reader.readIn(this.#session, keys)) {
      if (value.kind !== 'found') throw new Hindered(value);
      found.set(table, key, value.value);
    }
    return found;
  }

  /** The next effect was decided on these rows as the earlier writes left them, without what their triggers did. */
  async #checkRead(
    decision: Decision,
    keys: readonly string[],
    lastWriteTo: (key: string) => Write | undefined,
  ): Promise<void> {
    const relied = this.#reliedBy(decision);
    const found = await this.#readAgain(keys.map((key) => ({ table: 'records', key })));
    for (const key of keys) {
      const written = lastWriteTo(key);
      const was = written?.operation === 'delete' ? null : (written ?? this.batch.state.get('records', key));
      const is = found.get('records', key);
      const entity = (was ?? is)?.entity;
      if (entity === undefined) continue;
      if (!was || !is) throw altered(entity, 'id');
      for (const field of this.#tableOf(is).fields.keys()) {
        if (sameValue(own(was.data, field), own(is.data, field))) continue;
        if (relied.reads(entity, field) || relied.isCompared(entity, field)) throw altered(entity, field);
      }
    }
  }

  /** The draws on an application's rows, whichever kind of record makes them. */
  #drawsOf(writes: readonly Write[]): Drawn[] {
    const drawn = new Map<string, Drawn>();
    for (const write of writes) {
      for (const draw of this.#contract.entities.get(write.entity)?.draws ?? []) {
        const amount = drawnBy(write, draw);
        if (!amount || !this.#isRow({ entity: draw.anchorEntity })) continue;
        const { anchorEntity: entity, anchorField: field } = draw;
        const id = own(write.data, draw.reference) as string;
        const key = anchorKey(entity, field, id);
        drawn.set(key, {
          key,
          anchor: recordKey(entity, id),
          entity,
          field,
          isDrawnByRows: isDrawnInTables(this.#contract, draw),
          amount: addNumbers(this.#isRow(write) ? amount : '0', drawn.get(key)?.amount ?? '0'),
        });
      }
    }
    return [...drawn.values()];
  }

  /** A trigger may have drawn more with other rows, or changed the anchor. */
  #checkDraw({ key, anchor, entity, field, amount }: Drawn, after: Tables, isAnchorWritten: boolean): void {
    const { state } = this.batch;
    const [was, is] = [state, after].map((tables) => own(tables.get('records', anchor)?.data ?? {}, field));
    if (!isAnchorWritten && !sameValue(was, is)) throw altered(entity, field);
    const expected = addNumbers(state.get('applicationDraws', key) ?? '0', amount);
    if (compareNumbers(after.get('applicationDraws', key) ?? '0', expected) > 0)
      throw new Hindered(
        refusal(`The database refused it: a trigger drew more on ${entity}.${field} than was decided.`),
      );
  }

  /** Throws unless the rules that allowed the write hold for the row that the database made of it. */
  #asStored(decision: Decision, change: RowChange, row: ReturnedRow | undefined): Write {
    assert(row, 'Each change has its row.');
    const [{ write, isIdOpen }, { id, data, columns }] = [change, row];
    const canBeUndone = decision.proposer.kind === 'agent' || decision.undoes !== undefined;
    if (write.operation === 'delete') return { ...write, columns: canBeUndone ? columns : undefined };
    if (isIdOpen ? !isRecordId(id) : id !== write.id) throw altered(write.entity, 'id');
    const field = decision.undoes
      ? unrestoredField(change.table, write, data)
      : this.#alteredField(decision, change, data);
    if (field !== undefined) throw altered(write.entity, field);
    const origins = storedOrigins(write.data);
    const unmapped = canBeUndone && columns ? { hashes: columns } : undefined;
    return {
      ...write,
      id,
      data: origins ? { ...data, [originsKey]: origins } : withoutOrigins(data),
      unmapped,
    };
  }

  #alteredField(decision: Decision, change: RowChange, data: Values): string | undefined {
    const relied = this.#reliedBy(decision);
    const decided = {
      ...change.write,
      data: { ...change.write.data, ...raisedAnchors(change, data, relied) },
    };
    return relied.altered(decided, data, decision.review !== undefined);
  }

  #reliedBy({ action: name }: Decision): ReliedFields {
    const action = this.#contract.actions.get(name ?? '');
    assert(action, 'Only an action writes.');
    return reliedFields(this.#contract, action);
  }

  #changeOf(decision: Decision, write: Write): RowChange {
    return rowChangeOf(this.#tableOf(write), write, isIdOpen(decision, write));
  }

  async #writeOwn(decision: Decision): Promise<void> {
    const writes = decision.writes.filter((write) => !this.#isRow(write));
    if (writes.length > 0) await this.ownRecords.write({ ...decision, writes });
  }

  #isRow({ entity }: Pick<Write, 'entity'>): boolean {
    return this.#contract.entities.get(entity)?.table !== undefined;
  }

  #tableOf({ entity }: Pick<Write, 'entity'>): MappedTable {
    const table = this.reader.mapping.tables.get(entity);
    assert(table, 'A write to an entity that is not mapped has been refused.');
    return table;
  }
}

/** What one decision draws on one anchor. */
interface Drawn {
  /** Its `anchorKey`. */
  readonly key: string;
  /** Its `recordKey`. */
  readonly anchor: string;
  readonly entity: string;
  readonly field: string;
  readonly isDrawnByRows: boolean;
  /** The part that rows draw. */
  readonly amount: string;
}

/** No part of its key is a serial number or a UUID that only the database knows. */
function isKeyedByFields({ key, fields }: MappedTable): boolean {
  const given = [...fields.values()].flatMap(({ columns }) => columns);
  return key.every((column) => given.includes(column) || !['integer', 'uuid'].includes(column.type.kind));
}

/** The anchors that are generated from a written column, and that rose with it. They still cover what was drawn. */
function raisedAnchors({ table, write, columns }: RowChange, stored: Values, relied: ReliedFields): Values {
  const isWritten = (name: string): boolean => [...columns.keys()].some((column) => column.name === name);
  const raised = table.entity.drawnBy.flatMap(({ anchorField: field }): [string, string][] => {
    const [was, is] = [own(write.data, field), own(stored, field)];
    const isGenerated = table.fields.get(field)?.columns[0].generatedFrom.some(isWritten);
    if (!isGenerated || typeof was !== 'string' || typeof is !== 'string') return [];
    return compareNumbers(is, was) > 0 && relied.isOnlyAnchor(write.entity, field) ? [[field, is]] : [];
  });
  return Object.fromEntries(raised);
}

function altered(entity: string, field: string): Hindered {
  return new Hindered(
    refusal(
      `A trigger, a default or the column's rounding would change ${entity}.${field}, which a rule relied on.`,
    ),
  );
}
