import { createHash } from 'node:crypto';
import type { Contract, Entity, Field } from '../../contract/contract.js';
import { onlyTracksSpending } from '../../analysis/reach/balances.js';
import { reachOf } from '../../analysis/reach/reach.js';
import { referencesIn, referredEntities, type Reference } from '../../contract/references.js';
import { own, type Values } from '../../values/value.js';
import { canonicalJson } from '../../values/canonical.js';
import type { Draft } from '../draft.js';
import { recordKey } from '../state/state.js';
import type { Write } from '../proposal.js';
import { isListed, refersTo, type ReferrerList } from '../state/referrers.js';

/** Enough for a payment's invoice, that invoice's supplier and that supplier's account. */
const maxHops = 3;

/**
 * A reference means what its record says: a payment to `payee: p1` is another payment once p1 has another
 * IBAN. This is a digest of all that an agent could change in the records that the draft's input and writes
 * refer to, or that it looked up by key, other than by spending. The records that it writes are left out, since those are compared whole.
 */
export function digestOfReferred(draft: Draft, subject: Entity): string {
  const { contract, writes, input } = draft;
  const digest = createHash('sha256');
  const seen = new Set(writes.map(({ entity, id }) => recordKey(entity, id)));
  const lists = watchedLists(draft);
  for (const [key, members] of lists) digest.update(canonicalJson([key, members.map(({ id }) => id)]));
  let references = [
    ...referencesOf(subject.fields.values(), input?.data ?? {}),
    ...writes.flatMap(({ entity, data }) => referencesOf(fieldsOf(contract, entity), data)),
    ...[...(draft.lookedUp?.values() ?? [])].sort(byKey),
    ...lists.flatMap(([, members]) => members),
  ];
  for (let hops = maxHops; hops > 0; hops--) {
    const watched = new Map<string, Field[]>();
    references = references.flatMap(({ entity, id }) => {
      const key = recordKey(entity, id);
      const fields = watched.get(entity) ?? watchedFields(contract, entity, hops);
      watched.set(entity, fields);
      if (fields.length === 0 || seen.has(key)) return [];
      seen.add(key);
      const data = draft.record(entity, id)?.data ?? {};
      digest.update(canonicalJson([key, fields.map(({ name }) => [name, own(data, name) ?? null])]));
      return referencesOf(fields, data);
    });
  }
  return digest.digest('base64url');
}

/**
 * The lists of referrers that the rules read and that agents write. One that the draft itself adds to is a running
 * balance: others may join it meanwhile, as far as the rules still allow.
 */
function watchedLists({ contract, referrers, writes }: Draft): [string, Reference[]][] {
  const joins = (list: ReferrerList, write: Write): boolean =>
    isListed(list, write) && !refersTo(list.field, write.before, list.target);
  return [...(referrers?.read ?? [])]
    .filter(([, list]) => reachOf(contract).pathsTo(list.declared.entity).length > 0)
    .filter(([, list]) => !writes.some((write) => joins(list, write)))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, { declared, target }]) => [
      key,
      (referrers?.idsOf(declared, target.id, 'before') ?? []).map((id) => ({ entity: declared.entity, id })),
    ]);
}

/** The fields that an agent can change, and the references that lead to such a field in the hops left. */
function watchedFields(contract: Contract, entity: string, hops: number): Field[] {
  const definition = contract.entities.get(entity);
  if (!definition) return [];
  return [...definition.fields.values()].filter(
    ({ name, shape }) =>
      !onlyTracksSpending(reachOf(contract), definition, name) ||
      (hops > 1 &&
        referredEntities(shape).some((next) => watchedFields(contract, next, hops - 1).length > 0)),
  );
}

function fieldsOf(contract: Contract, entity: string): Field[] {
  return [...(contract.entities.get(entity)?.fields.values() ?? [])];
}

/** Sorted, since a map's keys come back from the database in another order. */
function referencesOf(fields: Iterable<Field>, data: Values): Reference[] {
  return [...fields].flatMap(({ name, shape }) => referencesIn(shape, own(data, name))).sort(byKey);
}

function byKey(a: Reference, b: Reference): number {
  return recordKey(a.entity, a.id) < recordKey(b.entity, b.id) ? -1 : 1;
}
