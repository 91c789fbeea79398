import type { Action, Contract, Field, Grant, Operation } from '../contract/contract.js';
import type { Actor } from '../decision/actor.js';
import { described, schemaOfShape, type JsonSchema } from './input-schema.js';

export interface OfferedAction {
  readonly action: string;
  readonly description: string;
  /** Whether the proposal carries an `id`. */
  readonly id: 'required' | 'optional' | 'never';
  readonly input_schema: JsonSchema;
  /** The fields that `unset` may name. */
  readonly unset: readonly string[];
}

const verbs: Record<Operation, string> = { create: 'Create', update: 'Change', delete: 'Delete' };

/** What this actor may propose, without the fields that the server binds or that no grant lets it set. */
export function offeredActions(contract: Contract, actor: Actor): OfferedAction[] {
  return [...contract.actions.values()].flatMap((action) => {
    const grants = actor.roles.flatMap((role) => role.grants.get(action.name) ?? []);
    return grants.length === 0 ? [] : [offer(action, actor, grants)];
  });
}

function offer({ name, operation, entity }: Action, actor: Actor, grants: readonly Grant[]): OfferedAction {
  const fields = [...(operation === 'delete' ? [] : entity.fields.values())].filter(
    (field) => !field.bind && grants.some((grant) => grant.fields?.has(field.name) ?? true),
  );
  const names = (chosen: (field: Field) => boolean): string[] =>
    fields.filter(chosen).map((field) => field.name);
  return {
    action: name,
    description: `${verbs[operation]} one ${entity.name}. ${entity.description ?? ''}`.trim(),
    id: operation !== 'create' ? 'required' : actor.kind === 'agent' ? 'never' : 'optional',
    input_schema: {
      type: 'object',
      properties: Object.fromEntries(fields.map((field) => [field.name, schemaOfField(field)])),
      required: names((field) => operation === 'create' && !field.optional),
      additionalProperties: false,
    },
    unset: names((field) => operation === 'update' && field.optional && !field.immutableAfterSet),
  };
}

function schemaOfField({ shape, description, assert, immutableAfterSet }: Field): JsonSchema {
  return described(
    schemaOfShape(shape),
    description,
    assert && `Must satisfy: ${assert.source.trim()}.`,
    immutableAfterSet ? 'Cannot be changed once it is set.' : undefined,
  );
}
