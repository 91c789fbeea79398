import type { ToolAnnotations } from '@modelcontextprotocol/server';
import type { Action, Contract, Entity } from '../../../core/contract/contract.js';
import type { Actor } from '../../../core/decision/actor.js';
import { toolSchema } from '../../../core/values/tool-schema.js';
import { maxPageItems } from '../../platform/page.js';
import { described, inAuthorsOrder, schemaOfShape, type JsonSchema } from '../proposals/input-schema.js';
import { offeredActions } from '../proposals/offered-actions.js';
import { filterName } from '../records/filters.js';
import { readableEntity } from '../records/readable-entity.js';
import { type OfferedAction, maxWaitSeconds } from '../proposals/proposals.schemas.js';
import { decisionOutput, pageOutput, queryOutput, recordOutput } from './output-schemas.js';
import { defaultListItems, takesDryRun, unsetArgument } from './tool-arguments.js';
import { toolTargets, type ToolTarget } from '../../../core/contract/tools.js';
import { withDryRun } from '../../../core/contract/dry-run-argument.js';
import { offeredQueries } from '../records/offered-queries.js';

interface ToolDescription {
  readonly description: string;
  readonly inputSchema: JsonSchema;
  readonly outputSchema: JsonSchema;
  readonly annotations: ToolAnnotations;
}

const readOnly: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

const statusTool: ToolDescription = {
  description:
    'The present state of an earlier proposal. It can wait for a pending one to be decided, and for its calls to end.',
  inputSchema: argumentsOf(['id'], {
    id: { type: 'string', description: 'The id of the decision.' },
    wait: {
      type: 'integer',
      minimum: 0,
      maximum: maxWaitSeconds,
      description: 'Seconds to wait while it is pending or a call is queued, such as 4. Default 0.',
    },
  }),
  outputSchema: decisionOutput,
  annotations: readOnly,
};

/** What this actor may propose and read, in an order that the contract alone fixes. */
export function offeredTools(contract: Contract, actor: Actor): (ToolDescription & { name: string })[] {
  const offers = new Map(offeredActions(contract, actor).map((offer) => [offer.action, offer]));
  const queries = new Map(offeredQueries(contract, actor).map((offer) => [offer.query, offer]));
  function describe(target: ToolTarget): ToolDescription | undefined {
    if (target.kind === 'status') return statusTool;
    if (target.kind === 'action') {
      const offer = offers.get(target.action.name);
      return offer && actionTool(target.action, offer);
    }
    if (target.kind === 'query') {
      const offer = queries.get(target.query.name);
      return (
        offer && {
          description: offer.description,
          inputSchema: offer.input_schema,
          outputSchema: queryOutput,
          annotations: readOnly,
        }
      );
    }
    const entity = readableEntity(contract, actor, target.entity.name);
    return entity && (target.kind === 'get' ? getTool(entity) : listTool(entity));
  }
  return [...toolTargets(contract)].flatMap(([name, target]) => {
    const tool = target.hidden ? undefined : describe(target);
    if (!tool) return [];
    const description = target.description ?? tool.description;
    return [{ name, ...tool, description, inputSchema: toolSchema(tool.inputSchema) }];
  });
}

function actionTool(action: Action, offer: OfferedAction): ToolDescription {
  const isNamed = action.kind === 'named';
  const onlyReads =
    isNamed &&
    action.effects.length === 0 &&
    action.calls.length > 0 &&
    action.calls.every(({ operation }) => operation.readOnly);
  const unset = offer.unset.length > 0 && {
    [unsetArgument(isNamed ? action.input : action.entity)]: {
      type: 'array',
      items: { type: 'string', enum: offer.unset },
      description: 'Fields to clear. A field that is null or left out keeps its value.',
    },
  };
  const properties = { ...(offer.input_schema.properties as JsonSchema), ...unset };
  const schema = { ...offer.input_schema, properties };
  return {
    description: offer.description || `Propose ${action.name}.`,
    inputSchema:
      isNamed || action.operation === 'create'
        ? takesDryRun(action)
          ? withDryRun(schema)
          : schema
        : argumentsOf(['id'], {
            id: idOf(action.entity),
            ...properties,
          }),
    outputSchema: decisionOutput,
    annotations: {
      readOnlyHint: onlyReads,
      idempotentHint: onlyReads,
      destructiveHint: isNamed
        ? action.calls.some(({ operation }) => !operation.readOnly) ||
          action.effects.some(({ operation }) => operation !== 'create')
        : action.operation !== 'create',
      openWorldHint: isNamed && action.calls.length + action.facts.length > 0,
    },
  };
}

function getTool(entity: Entity): ToolDescription {
  return {
    description: `Read one ${entity.name} by its id. ${entity.description ?? ''}`.trim(),
    inputSchema: argumentsOf(['id'], { id: idOf(entity) }),
    outputSchema: recordOutput,
    annotations: readOnly,
  };
}

function listTool(entity: Entity): ToolDescription {
  const filters = inAuthorsOrder([...entity.fields.values()])
    .filter(({ sensitive, shape }) => !sensitive && !['list', 'map', 'object'].includes(shape.type))
    .map((field) => [filterName(field), described(schemaOfShape(field.shape), field.description)] as const);
  return {
    description:
      `List the ${entity.name} records that you may read. Each field given must match exactly. ${entity.description ?? ''}`.trim(),
    inputSchema: argumentsOf([], {
      ...Object.fromEntries(filters),
      limit: {
        type: 'integer',
        minimum: 1,
        maximum: maxPageItems,
        description: `Default ${defaultListItems}.`,
      },
      cursor: { type: 'string', description: 'The next_cursor of the page before. Null for the first page.' },
    }),
    outputSchema: pageOutput,
    annotations: readOnly,
  };
}

function idOf(entity: Entity): JsonSchema {
  return { type: 'string', description: `The id of the ${entity.name}.` };
}

function argumentsOf(required: readonly string[], properties: JsonSchema): JsonSchema {
  return { type: 'object', properties, required, additionalProperties: false };
}
