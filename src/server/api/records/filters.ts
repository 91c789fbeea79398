import type { Entity, Field } from '../../../core/contract/contract.js';
import { domainOf } from '../../../core/contract/read-condition.js';
import { typeOfShape } from '../../../core/contract/shape-type.js';
import { inspectValue } from '../../../core/contract/field-value.js';
import { among, intersect, type Scope } from '../../../core/decision/state/scope.js';
import { ServiceError } from '../../platform/errors/service-error.js';

const pagingParameters = ['limit', 'cursor'];

/** The query parameters that filter a list of this entity. */
export function filterNames(entity: Entity): string[] {
  return ['id', ...[...entity.fields.values()].map(filterName)];
}

/** The records that match every filter, each read as its field's type. */
export function filterScope(entity: Entity, filters: ReadonlyMap<string, string>): Scope {
  const id = filters.get('id');
  return intersect([
    id === undefined || among({ field: 'id', domain: 'text' }, [id]),
    ...[...entity.fields.values()].map((field) => {
      const text = filters.get(filterName(field));
      return text === undefined || fieldScope(field, text);
    }),
  ]);
}

export function filterName({ name }: Field): string {
  return pagingParameters.includes(name) ? `data.${name}` : name;
}

function fieldScope(field: Field, text: string): Scope {
  const { type } = field.shape;
  if (field.sensitive) throw refusal(field, 'is sensitive, so it cannot be filtered on');
  if (type === 'list' || type === 'map' || type === 'object')
    throw refusal(field, `is of type ${type}, and only a single value can be filtered on`);
  const isBoolean = type === 'boolean' && (text === 'true' || text === 'false');
  const { value, misfits } = inspectValue(field.shape, isBoolean ? text === 'true' : text);
  const domain = domainOf(typeOfShape(field.shape));
  if (value !== undefined && domain && misfits.length === 0)
    return among({ field: field.name, domain }, [value]);
  throw refusal(field, misfits[0]?.advice ?? 'cannot be compared');
}

function refusal(field: Field, reason: string): ServiceError {
  return new ServiceError('invalid_query', `"${filterName(field)}" ${reason}.`);
}
