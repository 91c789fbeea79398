import { charactersOf } from '../../core/values/value.js';
import { Tables, type Loaded, type State, type Table } from '../../core/decision/state/state.js';

/** Small values that most decisions read. */
const carriedTables = ['totals', 'meters', 'pastMeters', 'freezes', 'inboxes'] as const;
const maxCarriedKeys = 50_000;
/** A record counts as one more key for each of these. */
const recordCharactersPerKey = 64;

/**
 * What one writer knows from its earlier batches. Nothing is written without a log entry, so it is
 * exact for as long as the log's head is the one that this writer left.
 */
export class CarriedState {
  #tables = new Tables();
  #keys = 0;
  readonly #pastMeterEndsMs = new Map<string, number>();
  #head: string | undefined;
  /** While other replicas write too, counting on it would only put the load off by a round. */
  #usable = false;
  #nowMs = 0;
  #confirmedMs = 0;

  /** No other writer came between the last two batches. */
  get isUsable(): boolean {
    return this.#usable;
  }

  get<T extends Table>(table: T, key: string): Loaded[T] | undefined {
    if (!this.#usable) return undefined;
    if (table === 'pastMeters' && this.#nowMs >= (this.#pastMeterEndsMs.get(key) ?? 0)) return undefined;
    return this.#tables.get(table, key);
  }

  /** Before the lock, readings only choose what to load. */
  anticipate(nowMs: number): void {
    this.#nowMs = nowMs;
  }

  /** Call it under the lock, before anything is decided. */
  confirm(head: string, nowMs: number): void {
    // A batch that logged nothing leaves no mark of its time, so a clock set back can undercut it.
    this.#usable = head === this.#head && nowMs >= this.#confirmedMs;
    this.#nowMs = this.#confirmedMs = nowMs;
    if (this.#usable && this.#keys <= maxCarriedKeys) return;
    this.#tables = new Tables();
    this.#keys = 0;
    this.#pastMeterEndsMs.clear();
    this.#head = undefined;
  }

  /** Call it after the commit. A past reading holds until the next one leaves the window. */
  keep(head: string, state: State, pastMeterEndsMs: ReadonlyMap<string, number>): void {
    this.#head = head;
    for (const table of carriedTables) {
      for (const [key, value] of state.entries(table)) {
        if (this.#tables.get(table, key) === undefined) this.#keys += 1;
        if (table === 'inboxes')
          this.#keys += Math.max(entriesIn(value) - entriesIn(this.#tables.get(table, key)), 0);
        this.#tables.set(table, key, copyOf(value));
      }
    }
    for (const [key, record] of state.entries('records')) {
      const known = this.#tables.get('records', key);
      // Anchors are read again and again. Most new records never are.
      if (known === undefined && record && 'operation' in record) continue;
      this.#keys += 1 + (2 * key.length + (record ? charactersOf(record.data) : 0)) / recordCharactersPerKey;
      const kept = record && {
        entity: record.entity,
        id: record.id,
        version: record.version,
        data: record.data,
      };
      this.#tables.set('records', key, copyOf(kept));
    }
    for (const [key, endMs] of pastMeterEndsMs) this.#pastMeterEndsMs.set(key, endMs);
  }
}

function entriesIn(inbox: unknown): number {
  return Array.isArray(inbox) ? inbox.length : 0;
}

/** A proposed string is a slice of its request's body, and would keep all of that alive. */
function copyOf<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}
