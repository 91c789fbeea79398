import type {
  Contract,
  Field,
  Grant,
  NamedAction,
  Operation,
  RecordAction,
} from '../../../core/contract/contract.js';
import { toolTargets } from '../../../core/contract/tools.js';
import { clearableInputs } from '../../../core/decision/actions/given-input.js';
import type { Actor } from '../../../core/decision/actor.js';
import { portableSchema } from '../../../core/values/tool-schema.js';
import { presentValue } from '../../../core/decision/present.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { described, schemaOfObject, schemaOfShape, type JsonSchema } from './input-schema.js';
import type { OfferedAction } from './proposals.schemas.js';

type Offer = Omit<OfferedAction, 'tool'>;

const verbs: Record<Operation, string> = { create: 'Create', update: 'Change', delete: 'Delete' };

/** What this actor may propose, without the fields that the server binds or that no grant lets it set. */
export function offeredActions(contract: Contract, actor: Actor): OfferedAction[] {
  const tools = new Map(
    [...toolTargets(contract)].flatMap(([name, tool]) =>
      tool.kind === 'action' ? [[tool.action.name, { ...tool, name }] as const] : [],
    ),
  );
  return grantedActions(contract, actor).map((offer) => {
    const tool = tools.get(offer.action);
    return {
      ...offer,
      description: tool?.description ?? offer.description,
      input_schema: portableSchema(offer.input_schema),
      tool: tool && !tool.hidden ? tool.name : null,
    };
  });
}

function grantedActions(contract: Contract, actor: Actor): Offer[] {
  return [...contract.actions.values()].flatMap((action) => {
    const grants = actor.roles.flatMap((role) => role.grants.get(action.name) ?? []);
    if (grants.length === 0) return [];
    if (action.kind === 'record') return [offerWrite(action, actor, grants)];
    return grants.some((grant) => mayHold(grant, actor)) ? [offerCall(contract, action)] : [];
  });
}

function mayHold({ when }: Grant, { values }: Actor): boolean {
  return (
    !when ||
    when.variables.has('now') ||
    when.evaluate({ variable: () => values, record: () => undefined }) === true
  );
}

function offerCall(contract: Contract, action: NamedAction): Offer {
  const { name, description, input, returns } = action;
  const fields = [...input.fields.values()].filter(({ bind }) => !bind);
  return {
    action: name,
    description: description ?? '',
    id: 'never',
    returns: returns && [...returns.keys()],
    input_schema: schemaOfObject(fields, schemaOfField),
    unset: clearableInputs(contract, action).map((field) => field.key ?? field.name),
  };
}

function offerWrite(
  { name, operation, entity }: RecordAction,
  actor: Actor,
  grants: readonly Grant[],
): Offer {
  const fields = [...(operation === 'delete' ? [] : entity.fields.values())].filter(
    (field) => !field.bind && grants.some((grant) => grant.fields?.has(field.name) ?? true),
  );
  const clearable = fields.filter(({ optional, immutableAfterSet }) => optional && !immutableAfterSet);
  return {
    action: name,
    description: `${verbs[operation]} one ${entity.name}. ${entity.description ?? ''}`.trim(),
    id: operation !== 'create' ? 'required' : actor.kind === 'agent' ? 'never' : 'optional',
    input_schema: {
      ...schemaOfObject(fields, schemaOfField),
      ...(operation !== 'create' && { required: [] }),
    },
    unset: operation === 'update' ? clearable.map((field) => field.name) : [],
  };
}

function schemaOfField({
  shape,
  description,
  assert,
  immutableAfterSet,
  defaultValue,
  sensitive,
}: Field): JsonSchema {
  return described(
    schemaOfShape(shape),
    description,
    assert && `Must satisfy: ${assert.source.trim()}.`,
    defaultValue === undefined || sensitive
      ? undefined
      : `Starts as ${stringifyJson(presentValue(shape, defaultValue))} if left out.`,
    immutableAfterSet ? 'Cannot be changed once it is set.' : undefined,
  );
}
