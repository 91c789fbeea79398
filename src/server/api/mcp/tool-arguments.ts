import type { Action, Entity, Shape } from '../../../core/contract/contract.js';
import { JsonTextReader } from '../../../core/decision/json-text.js';
import { JsonNumber, type JsonObject } from '../../../core/values/json.js';
import { ServiceError } from '../../platform/errors/service-error.js';

/** Fewer than over HTTP, since each one takes up a model's context. */
export const defaultListItems = 25;

const fieldNames: Shape = {
  type: 'list',
  items: { type: 'string', minLength: 0, maxLength: Infinity },
  minLength: 0,
  maxLength: Infinity,
};

/** No field's name starts with an underscore. */
export function unsetArgument(entity: Entity): string {
  return entity.fields.has('unset') ? '_unset' : 'unset';
}

/** A model has a use for a dry run where that tells it something, as a price. */
export function takesDryRun(action: Action): boolean {
  return action.kind === 'named' && action.returns !== undefined && !action.input.fields.has('dry_run');
}

/** The body that HTTP would be sent. Every argument is kept, known or not, for the pipeline to judge. */
export function proposalBody(action: Action, given: JsonObject): JsonObject {
  const subject = action.kind === 'named' ? action.input : action.entity;
  const args = new JsonTextReader().members(subject.fields, given);
  if (takesDryRun(action)) {
    const { dry_run = null, ...input } = args;
    return { action: action.name, input, dry_run: new JsonTextReader().value({ type: 'boolean' }, dry_run) };
  }
  if (action.kind === 'named' || action.operation === 'create') return { action: action.name, input: args };
  const { id = null, ...fields } = args;
  if (action.operation === 'delete') return { action: action.name, id, input: fields };
  const { [unsetArgument(action.entity)]: unset = null, ...input } = fields;
  return { action: action.name, id, input, unset: new JsonTextReader().value(fieldNames, unset) };
}

/** The arguments of a read, as the query that HTTP would be sent. `null` means absent, as models send it. */
export function queryOf(args: JsonObject): Record<string, string> {
  const given = Object.entries(args).filter(
    ([name, value]) => value !== null && !(name === 'cursor' && value === ''),
  );
  return Object.fromEntries(
    given.map(([name, value]) => {
      if (value instanceof JsonNumber) return [name, value.text];
      if (typeof value === 'object') throw invalidArguments('Give each argument as a single value.');
      return [name, String(value)];
    }),
  );
}

export function invalidArguments(detail: string): ServiceError {
  return new ServiceError('invalid_arguments', detail);
}
