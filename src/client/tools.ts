import { CountersignError } from '../core/error.js';
import { fenceDecision, fenceRecord } from '../core/fence/fence.js';
import { stringifyJson } from '../core/values/stringify.js';
import { toolSchema } from '../core/values/tool-schema.js';
import type { ContractTypes, EntityName, Fields, OfferedAction, OfferedQuery, Target } from './answers.js';
import type { CallOptions, Countersign } from './client.js';
import { withDryRun } from '../core/contract/dry-run-argument.js';

export interface AgentTool {
  readonly name: string;
  readonly description: string;
  /** A JSON Schema. */
  readonly inputSchema: Fields;
  /** Resolves to JSON for the model, with untrusted text fenced. A denial resolves too. */
  readonly execute: (input: unknown, options?: CallOptions) => Promise<string>;
}

const toolPageItems = 20;
/** These tools include none that follows a proposal, so they wait for its calls as long as the service lets them. */
const waitSeconds = 60;

/** A tool for each action that the token may propose and each query that it may run, and one that lists each entity in `read`. */
export async function agentTools<C extends ContractTypes>(
  client: Countersign<C>,
  { read = [], signal }: CallOptions & { readonly read?: readonly EntityName<C>[] } = {},
): Promise<AgentTool[]> {
  // A model's arguments have no static type. The service checks them.
  const untyped = client as unknown as Countersign;
  const tools = [
    ...(await client.actions({ signal })).flatMap((action) =>
      action.tool === null ? [] : [actionTool(untyped, action.tool, action)],
    ),
    ...(await client.queries({ signal })).flatMap((query) =>
      query.tool === null ? [] : [queryTool(untyped, query.tool, query)],
    ),
    ...read.map((entity) => listTool(untyped, entity)),
  ];
  const names = new Set<string>();
  for (const { name } of tools) {
    if (names.has(name))
      throw new CountersignError('tool_name_taken', `Two tools would be named ${name}. Rename the action.`);
    names.add(name);
  }
  return tools;
}

function actionTool(client: Countersign, name: string, offered: OfferedAction): AgentTool {
  const { action, description, input_schema: given } = offered;
  const takesDryRun = offered.returns !== undefined && !Object.hasOwn(given.properties, 'dry_run');
  const schema = takesDryRun ? withDryRun(given) : given;
  const takesId = offered.id !== 'never';
  const takesUnset = offered.unset.length > 0 && !Object.hasOwn(schema.properties, 'unset');
  const properties = {
    ...(takesId && { id: { type: 'string', description: "The record's id." } }),
    ...schema.properties,
    ...(takesUnset && {
      unset: {
        type: 'array',
        items: { type: 'string', enum: offered.unset },
        description: 'Fields to clear.',
      },
    }),
  };
  const required = offered.id === 'required' ? ['id', ...schema.required] : schema.required;
  return {
    name,
    description,
    inputSchema: toolSchema(withoutDoubles({ ...schema, properties, required }) as Fields),
    execute: async (args, { signal } = {}) => {
      const isTarget = (name: string): boolean =>
        (name === 'id' && takesId) || (name === 'unset' && takesUnset);
      const { dry_run: isDry, ...others } = (args ?? {}) as Fields;
      const entries = Object.entries(takesDryRun ? others : (args ?? {}));
      // Whatever is not plainly a no is taken for a yes, since a dry run does no harm.
      const send =
        takesDryRun && ![undefined, null, false, 'false'].some((no) => no === isDry) ? 'dryRun' : 'propose';
      const input = Object.fromEntries(entries.filter(([name]) => !isTarget(name)));
      const target: Target = Object.fromEntries(
        entries.filter(([name, value]) => isTarget(name) && value !== null),
      );
      return stringifyJson(
        fenceDecision(await client[send](action, input, { ...target, signal, waitSeconds })),
      );
    },
  };
}

function queryTool(
  client: Countersign,
  name: string,
  { query, description, input_schema }: OfferedQuery,
): AgentTool {
  return {
    name,
    description,
    inputSchema: toolSchema(withoutDoubles(input_schema) as Fields),
    execute: async (args, { signal } = {}) => {
      const answer = await client.query(query, args ?? {}, { signal });
      return stringifyJson({ ...answer, items: answer.items.map(fenceRecord) });
    },
  };
}

function listTool(client: Countersign, entity: string): AgentTool {
  return {
    name: `${entity}_list`,
    description: `List the ${entity} records that you may read.`,
    inputSchema: toolSchema({
      type: 'object',
      properties: {
        id: { type: 'string', description: 'Only the record with this id.' },
        cursor: {
          type: 'string',
          description: 'The next_cursor of the page before. Null for the first page.',
        },
      },
      additionalProperties: false,
    }),
    execute: async (args, { signal } = {}) => {
      const { id, cursor } = (args ?? {}) as { id?: string | null; cursor?: string | null };
      const options = {
        cursor: cursor === null || cursor === '' ? undefined : cursor,
        pageSize: toolPageItems,
        signal,
      };
      const page = await client.page(entity, id ? { id } : {}, options);
      return stringifyJson({ ...page, items: page.items.map(fenceRecord) });
    },
  };
}

/** Agent libraries use `JSON.parse`, so decimals are asked for as strings, and only exact bounds are kept. */
function withoutDoubles(schema: unknown): unknown {
  if (typeof schema !== 'object' || schema === null || Array.isArray(schema)) return schema;
  const { anyOf, ...rest } = schema as Fields;
  const [number, text, other] = Array.isArray(anyOf) ? (anyOf as Fields[]) : [];
  if (number?.type === 'number' && text?.type === 'string' && text.pattern && !other)
    return withoutDoubles({ ...rest, ...number, ...text });
  const isInexactBound = (key: string, value: unknown): boolean =>
    ['minimum', 'maximum'].includes(key) && ['bigint', 'string'].includes(typeof value);
  const kept = Object.entries(schema).filter(([key, value]) => !isInexactBound(key, value));
  return Object.fromEntries(kept.map(([key, value]) => [key, withoutDoubles(value)]));
}
