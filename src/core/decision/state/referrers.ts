/**
 * The records that refer to one, as rules read them. The store loads their ids from its index. The writes that are not
 * committed yet, of earlier decisions and of this one, are applied here.
 */
import type { Contract, Field } from '../../contract/contract.js';
import { referencesIn, type Reference } from '../../contract/references.js';
import { compareText } from '../../expression/compare.js';
import { own, type Values } from '../../values/value.js';
import type { Write } from '../proposal.js';
import { isRecordId, referenceTerm } from './term.js';
import type { Referrers } from '../../expression/referrers.js';

/** One list of one record. */
export interface ReferrerList {
  readonly declared: Referrers;
  readonly field: Field;
  readonly target: Reference;
}

/** What of a draft the lists are made from. */
interface Source {
  readonly contract: Contract;
  readonly state: { readonly uncommitted: readonly Write[] };
  readonly writes: readonly Write[];
  load(table: 'referrerIds', key: string): readonly string[];
}

/** Asks for at most `limit` ids of the records that hold a `referenceTerm`. A term's id follows its first `=`. */
export function referrerIdsKey(term: string, limit: number): string {
  return term.replace('=', `>${limit}=`);
}

export function limitOfReferrerIds(key: string): number {
  return Number(/>(\d+)=/.exec(key)?.[1]);
}

export function refersTo({ name, shape }: Field, data: Values | undefined, target: Reference): boolean {
  return referencesIn(shape, data && own(data, name)).some(
    ({ entity, id }) => id === target.id && entity === target.entity,
  );
}

/** Whether the record is in the list once the write is made. */
export function isListed({ declared, field, target }: ReferrerList, write: Write): boolean {
  return (
    write.entity === declared.entity && write.operation !== 'delete' && refersTo(field, write.data, target)
  );
}

export class ReferrerLists {
  /** Every list that was asked for, by entity, name and id. */
  readonly read = new Map<string, ReferrerList>();
  /** Names a list that was longer than its bound. */
  excess: string | undefined;
  readonly #known = new Map<string, readonly string[] | undefined>();

  constructor(private readonly source: Source) {}

  /** In id order, or `undefined` past the list's bound. `except` is the record whose own rule asks. */
  idsOf(declared: Referrers, id: string, when?: 'before', except?: Reference): readonly string[] | undefined {
    const { contract, writes } = this.source;
    const { owner, name } = declared;
    const target = { entity: owner, id };
    const field = contract.entities.get(declared.entity)?.fields.get(declared.field);
    if (!field || !isRecordId(id)) return undefined;

    const list = { declared, field, target };
    const key = `${owner}.${name}/${target.id}`;
    this.read.set(key, list);
    const leftOut = except?.entity === declared.entity ? except.id : undefined;
    const view = JSON.stringify([key, when ? 0 : writes.length, leftOut]);
    if (!this.#known.has(view)) this.#known.set(view, this.#find(list, when ? [] : writes, leftOut));
    const ids = this.#known.get(view);
    if (!ids)
      this.excess ??= `More than ${declared.maxLength} ${declared.entity} records refer to the ${owner}, which is the most that ${owner}.${name} may list.`;
    return ids;
  }

  #find(list: ReferrerList, writes: readonly Write[], leftOut: string | undefined): string[] | undefined {
    const { declared, field, target } = list;
    const changes = new Map<string, boolean>();
    for (const write of [...this.source.state.uncommitted, ...writes])
      if (write.entity === declared.entity) changes.set(write.id, isListed(list, write));
    if (leftOut !== undefined) changes.set(leftOut, false);
    const added = [...changes].flatMap(([id, isIn]) => (isIn ? [id] : []));

    const term = referenceTerm(declared.entity, field, target);
    // A load that was cut short proves the list too long, unless changes take from it. Then more is asked for.
    for (let limit = declared.maxLength + 1; ; limit += changes.size) {
      const stored = this.source.load('referrerIds', referrerIdsKey(term, limit));
      const ids = [...stored.filter((id) => !changes.has(id)), ...added];
      if (ids.length > declared.maxLength) return undefined;
      if (stored.length < limit) return ids.sort(compareText);
    }
  }
}
