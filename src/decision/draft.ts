import type { Contract } from '../contract/contract.js';
import type { Context } from '../expression/expression.js';
import type { Value } from '../expression/value.js';
import type { Actor } from './actor.js';
import type { FindingWithValue, Stage, StoredRecord, Write } from './decision.js';
import { mayRead } from './scope.js';
import { nothingStored, recordKey, type Loaded, type Need, type State, type Table } from './state.js';
import { isRecordId } from './term.js';

/**
 * A decision being made. A key that is not loaded reads as empty and is noted as a need; a draft
 * with needs is thrown away, so nothing is ever decided on such a reading.
 */
export class Draft {
  readonly needs: Need[] = [];
  readonly findings: FindingWithValue[] = [];
  readonly writes: Write[] = [];
  readonly totals = new Map<string, string>();

  constructor(
    readonly contract: Contract,
    readonly actor: Actor,
    readonly state: State,
    readonly now: string,
  ) {}

  load<T extends Table>(table: T, key: string): Loaded[T] {
    const loaded = this.state.get(table, key);
    if (loaded !== undefined) return loaded;
    this.needs.push({ table, key });
    return nothingStored[table];
  }

  /** The record as this draft's own writes leave it. */
  record(entity: string, id: string): StoredRecord | null {
    const written = this.writes.findLast((write) => write.id === id && write.entity === entity);
    if (written) return written.operation === 'delete' ? null : written;
    return isRecordId(id) ? this.load('records', recordKey(entity, id)) : null;
  }

  /** A record that the actor may not read looks like one that does not exist. */
  readableRecord(entity: string, id: string): StoredRecord | null {
    const record = this.record(entity, id);
    return record && mayRead(this.actor, record, this.now) ? record : null;
  }

  /** Every expression sees `actor` and `now`; `variable` gives the rest. */
  context(variable: (name: string) => Value | undefined): Context {
    return {
      variable: (name) => (name === 'actor' ? this.actor.values : name === 'now' ? this.now : variable(name)),
      record: (entity, id) => this.record(entity, id)?.data,
    };
  }

  deny(stage: Stage, finding: Omit<FindingWithValue, 'stage' | 'effect'>): void {
    this.findings.push({ stage, effect: 'deny', ...finding });
  }

  get denied(): boolean {
    return this.findings.some((finding) => finding.effect === 'deny');
  }
}
