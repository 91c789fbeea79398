import type { Field, Limit } from '../../contract/contract.js';
import { appliesTo, isKeyedByActor } from '../../contract/limit.js';
import type { Reach } from '../reach/reach.js';
import { membersIn, type WritePath } from '../reach/write-path.js';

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

/**
 * The same for two paths only if one token's writes by both fill one window. A key that reads a bound
 * field can differ between them, since each entity binds its own.
 */
export function windowOf({ name, sources }: Limit, { entity }: WritePath): string {
  const key = sources[0]?.per ?? [];
  const read = new Set(key.flatMap(({ variables, node }) => [...variables, ...membersIn(node)]));
  const isActorOnly = key.every(({ variables }) => [...variables].every((each) => each === 'actor'));
  const binds = [];
  for (const field of isActorOnly ? [] : read) {
    const bind = entity.fields.get(field)?.bind;
    if (bind) binds.push([field, bind.canonical]);
    for (const operand of bind?.variables ?? []) read.add(operand);
  }
  return JSON.stringify([name, ...binds]);
}

export function hasFixedKey({ contract }: Reach, { sources }: Limit): boolean {
  return sources.every((source) => isKeyedByActor(contract, source));
}
