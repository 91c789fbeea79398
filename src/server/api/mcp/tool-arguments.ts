import type { Action, Contract, Entity, Shape } from '../../../core/contract/contract.js';
import { clearableInputs } from '../../../core/decision/actions/given-input.js';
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
  return [...entity.fields.values()].some(({ name, key = name }) => key === 'unset') ? '_unset' : 'unset';
}

/** A model has a use for a dry run where that tells it something, as a price. */
export function takesDryRun(action: Action): boolean {
  return action.kind === 'named' && action.returns !== undefined && !action.input.fields.has('dry_run');
}

/** The body that HTTP would be sent. Every argument is kept, known or not, for the pipeline to judge. */
export function proposalBody(contract: Contract, action: Action, given: JsonObject): JsonObject {
  const subject = action.kind === 'named' ? action.input : action.entity;
  const args = new JsonTextReader().members(subject.fields, given);
  const takesUnset =
    action.kind === 'named' ? clearableInputs(contract, action).length > 0 : action.operation === 'update';
  const { [unsetArgument(subject)]: names = null, ...others } = args;
  const fields = takesUnset ? others : args;
  const body = {
    action: action.name,
    ...(takesUnset && { unset: new JsonTextReader().value(fieldNames, names) }),
  };
  if (takesDryRun(action)) {
    const { dry_run = null, ...input } = fields;
    return { ...body, input, dry_run: new JsonTextReader().value({ type: 'boolean' }, dry_run) };
  }
  if (action.kind === 'named' || action.operation === 'create') return { ...body, input: fields };
  const { id = null, ...input } = fields;
  return { ...body, id, input };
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
