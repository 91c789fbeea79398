import type { Field, Limit } from '../contract.js';
import { appliesTo, isKeyedByActor } from '../limit-scope.js';
import { constant, least, type Bound } from './bound.js';
import { Ceilings, reachOf } from './ceiling.js';
import type { AgentWrites, WritePath } from './write-path.js';

/** The limits that measure a field's increases or, with no field, the writes themselves. */
export function limitsOn(
  { contract }: AgentWrites,
  { entity, operation }: WritePath,
  field?: Field,
): Limit[] {
  return contract.limits.filter(
    ({ measure, sources }) =>
      measure === (field ? 'sum' : 'count') &&
      sources.some(({ subject, member }) => subject === entity.name && member === (field?.name ?? operation)),
  );
}

/** Those of them that stop every token that can take this path. */
export function enforcedOn(writes: AgentWrites, path: WritePath, field?: Field): Limit[] {
  return limitsOn(writes, path, field).filter(
    (limit) => limit.enforcement.effect !== 'observe' && appliesTo(limit, path.role),
  );
}

export function hasFixedKey({ contract }: AgentWrites, { sources }: Limit): boolean {
  return sources.every((source) => isKeyedByActor(contract, source));
}

/** The most by which one write raises a field. Under any key, one write cannot pass a whole limit. */
export function perCall(writes: AgentWrites, path: WritePath, field: Field): Bound {
  const caps = path.entity.draws
    .filter((draw) => draw.field === field.name)
    .flatMap(({ reference, anchorEntity, anchorField }) => {
      const anchor = path.entity.fields.get(reference);
      if (!anchor) return [];
      return new Ceilings(writes).ofStored(
        anchorEntity,
        anchorField,
        reachOf(writes, path, field.name, anchor),
      );
    });
  return least([
    new Ceilings(writes).ofIncrease(path, field),
    ...caps,
    ...enforcedOn(writes, path, field).map(({ max }) => constant(max)),
  ]);
}
