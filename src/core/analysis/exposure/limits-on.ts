import type { Field, Limit } from '../../contract/contract.js';
import { appliesTo, isKeyedByActor } from '../../contract/limit.js';
import type { Reach } from '../reach/reach.js';
import type { WritePath } from '../reach/write-path.js';

/** What a `count` limit calls this path. */
export function countedAs({ named, operation }: WritePath): string {
  return named ? '' : operation;
}

/** The limits that measure a field's increases or, with no field, the writes or calls themselves. */
export function limitsOn({ contract }: Reach, path: WritePath, field?: Field): Limit[] {
  const wanted = field?.name ?? countedAs(path);
  return contract.limits.filter(
    ({ measure, sources }) =>
      measure === (field ? 'sum' : 'count') &&
      sources.some(({ subject, member }) => subject === path.entity.name && member === wanted),
  );
}

/** Those of them that stop every token that can take this path. */
export function enforcedOn(reach: Reach, path: WritePath, field?: Field): Limit[] {
  return limitsOn(reach, path, field).filter(
    (limit) => limit.enforcement.effect !== 'observe' && appliesTo(limit, path.role),
  );
}

export function hasFixedKey({ contract }: Reach, { sources }: Limit): boolean {
  return sources.every((source) => isKeyedByActor(contract, source));
}
