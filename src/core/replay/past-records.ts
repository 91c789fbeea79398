import type { Contract } from '../contract/contract.js';
import { recordKey } from '../decision/state/state.js';
import { termsOf } from '../decision/state/term.js';
import { addNumbers, isPlainDecimal, subtractNumbers } from '../values/decimal.js';
import { charactersOf, own, type Values } from '../values/value.js';
import { Lack, type PastWrite, type ReferringRecords, type Version } from './past.js';

const maxCharacters = 16 * 1024 * 1024;
/** What a record takes in memory besides its text. */
const overheadCharacters = 256;

/** Records and their referrers as they stood at the entry that the replay has reached. It is a cache, and can be emptied. */
export class PastRecords {
  /** `null`: it cannot be told. */
  readonly #versions = new Map<string, Version | null>();
  readonly #lists = new Map<string, ReferringRecords | null>();
  #characters = 0;

  constructor(private readonly contract: Contract) {}

  get isFull(): boolean {
    return this.#characters > maxCharacters;
  }

  clear(): void {
    this.#versions.clear();
    this.#lists.clear();
    this.#characters = 0;
  }

  version(key: string): Version | Lack {
    const found = this.#versions.get(key);
    return found ?? new Lack(found === null ? 'records' : { kind: 'record', key });
  }

  referrers(term: string): ReferringRecords | Lack {
    const found = this.#lists.get(term);
    return found ?? new Lack(found === null ? 'records' : { kind: 'referrers', key: term });
  }

  /** What the referring records hold in a field, together. */
  sum(term: string, field: string): string | Lack {
    const list = this.referrers(term);
    if (list instanceof Lack) return list;
    const sum =
      list.sums.get(field) ??
      [...list.records.values()].reduce((total, data) => addNumbers(total, amountIn(data, field)), '0');
    list.sums.set(field, sum);
    return sum;
  }

  setVersion(key: string, version: Version | undefined): void {
    this.#versions.set(key, version ?? null);
    this.#characters += overheadCharacters + (version?.record ? charactersOf(version.record.data) : 0);
  }

  setReferrers(term: string, records: Map<string, Values> | undefined): void {
    this.#lists.set(term, records ? { records, sums: new Map() } : null);
    this.#characters += overheadCharacters * (1 + (records?.size ?? 0));
  }

  /** Moves on past a real write. */
  apply({ entity: name, id, isCreate, after }: PastWrite): void {
    const key = recordKey(name, id);
    const entity = this.contract.entities.get(name);
    if (!entity || entity.table) return;
    const before = isCreate ? { record: null } : this.#versions.get(key);
    this.setVersion(key, after);
    if (this.#lists.size === 0) return;
    if (!before || !after) {
      // Which lists it leaves or joins is not known, so they are loaded afresh.
      for (const term of this.#lists.keys()) if (term.startsWith(`${name}.`)) this.#lists.delete(term);
      return;
    }
    for (const term of before.record ? termsOf(entity, before.record.data) : [])
      this.#place(term, id, undefined);
    for (const term of after.record ? termsOf(entity, after.record.data) : [])
      this.#place(term, id, after.record?.data);
  }

  #place(term: string, id: string, data: Values | undefined): void {
    const list = this.#lists.get(term);
    if (!list) return;
    for (const [field, sum] of list.sums)
      list.sums.set(
        field,
        addNumbers(subtractNumbers(sum, amountIn(list.records.get(id), field)), amountIn(data, field)),
      );
    if (data) list.records.set(id, data);
    else list.records.delete(id);
  }
}

/** Before a field drew on anything, it may have held other things than amounts. */
export function amountIn(data: Values | undefined, field: string): string {
  const value = data && own(data, field);
  return typeof value === 'string' && isPlainDecimal(value) && !value.startsWith('-') ? value : '0';
}
