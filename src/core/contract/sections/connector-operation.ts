import { maxEntityFields, maxStringCharacters, maxTextCharacters } from '../bounds.js';
import type { Connector, ConnectorOperation, Endpoint, Output, Part } from '../contract.js';
import type { Location } from '../diagnostic.js';
import { sendsBody } from '../connector.js';
import { referredEntities } from '../references.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import {
  readBoolean,
  readChoice,
  readEntries,
  readKeys,
  readProse,
  readText,
  reportMissing,
  type Keys,
} from '../yaml/read.js';
import type { Entry, Tree } from '../yaml/tree.js';
import { readAgentReadable, readDefinition, type Definition } from './definition.js';
import { checkCurrenciesKnown, readFailureSigns } from './connector-conventions.js';
import { readParameters } from './connector-parameters.js';
import { readPath } from './connector-url.js';
import { readInputSchema } from './input-schema.js';
import { checkMemberName, checkName, isVariableName, whyKeyword } from './names.js';
import type { TypeReader } from './type-reader.js';

const endpointKeys = { http: ['method', 'path', 'body', 'parameters'], mcp: ['tool'] } as const;
const operationKeys = [
  'description',
  ...endpointKeys.http,
  ...endpointKeys.mcp,
  'read_only',
  'input',
  'input_schema',
  'output',
  'result',
  'failed_when',
] as const;
type OperationKeys = Keys<(typeof operationKeys)[number]>;

export function readOperation(
  { key, value }: Entry,
  connector: Connector,
  type: Endpoint['type'],
  types: TypeReader,
  report: Report,
): ConnectorOperation | undefined {
  checkMemberName(key, 'an operation', report);
  const keys = readKeys(value, operationKeys, 'an operation', report);
  if (!keys) return undefined;
  for (const name of endpointKeys[type === 'http' ? 'mcp' : 'http']) {
    if (!keys[name]) continue;
    report.add(keys[name].at, {
      code: 'misplaced_key',
      message: `\`${name}\` does not apply to a connector of the type \`${type}\`.`,
      hint: type === 'http' ? 'Give the operation a `method` and a `path`.' : 'Give the operation a `tool`.',
    });
  }
  const description = readDescription(keys.description, report);
  const input = readInput(keys, types, report);
  const output = readMembers(keys.output, "an operation's output", types, report);
  const endpoint =
    type === 'http'
      ? readRequest(keys, key.at, input?.fields, connector, report)
      : readTool(keys, key.at, report);
  const readOnly = readBoolean(keys.read_only, report);
  const wholeResult = readWholeResult(keys, output?.fields, report);
  const failedWhen = readFailureSigns(keys.failed_when, report);
  if (!input || !output || !endpoint) return undefined;
  for (const { fields } of connector.minorUnits ? [input, output] : [])
    checkCurrenciesKnown(key.text, { type: 'object', fields }, key.at, report);
  return {
    name: `${connector.name}.${key.text}`,
    ...(description && { description }),
    connector,
    endpoint,
    ...(readOnly && { readOnly }),
    ...(wholeResult && { wholeResult }),
    input: { type: 'object', fields: input.fields },
    ...(input.schema && { inputSchema: input.schema }),
    output: { type: 'object', fields: output.fields },
    sources: output.sources,
    ...(failedWhen.length > 0 && { failedWhen }),
  };
}

function readWholeResult(
  keys: OperationKeys,
  outputs: ReadonlyMap<string, Output> | undefined,
  report: Report,
): boolean {
  const isWhole = readChoice(keys.result, ['output', 'whole'], 'a kind of result', report) === 'whole';
  const secret = [...(outputs?.values() ?? [])].find(({ sensitive }) => sensitive);
  if (keys.result && isWhole && secret) {
    report.add(keys.result.at, {
      code: 'misplaced_key',
      message: `The whole result would show an agent the sensitive output ${quoted(secret.name)}.`,
      hint: 'Remove `result`, and name under `output` what the agent may see.',
    });
  }
  return isWhole;
}

function readRequest(
  keys: OperationKeys,
  owner: Location,
  inputs: ReadonlyMap<string, Part> | undefined,
  connector: Connector,
  report: Report,
): Endpoint | undefined {
  if (!keys.method) reportMissing(owner, 'This operation', 'method', 'POST', report);
  if (!keys.path) reportMissing(owner, 'This operation', 'path', '/refunds', report);
  const method = readChoice(keys.method, ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'], 'a method', report);
  const path = readPath(keys.path, inputs, report);
  const body = readChoice(keys.body, ['json', 'form'], 'a kind of body', report) ?? 'json';
  if (keys.body && method && !sendsBody(method) && !(method === 'DELETE' && keys.parameters)) {
    report.add(keys.body.at, {
      code: 'misplaced_key',
      message: `A ${method} has no body: its inputs go into the path and the query.`,
      hint: 'Remove `body`.',
    });
  }
  if (!method || !path) return undefined;
  const endpoint = { type: 'http', method, path, body } as const;
  if (!keys.parameters || !inputs) return endpoint;
  return { ...endpoint, parameters: readParameters(keys.parameters, endpoint, inputs, connector, report) };
}

function readTool(keys: OperationKeys, owner: Location, report: Report): Endpoint | undefined {
  if (!keys.tool) reportMissing(owner, 'This operation', 'tool', 'create_ticket', report);
  const tool = readText(keys.tool, report);
  return tool && { type: 'mcp', tool: tool.text };
}

function readMembers(
  tree: Tree | undefined,
  what: "an operation's input" | "an operation's output",
  types: TypeReader,
  report: Report,
): { fields: Map<string, Output>; sources: Map<string, string[]> } | undefined {
  const entries = readEntries(tree, report);
  const excess = entries?.[maxEntityFields];
  if (excess) {
    report.add(excess.key.at, {
      code: 'too_many_fields',
      message: `An operation has at most ${counted(maxEntityFields, 'input')}, and as many outputs.`,
      hint: 'Name only those that the contract uses.',
    });
  }
  if (!entries || excess) return undefined;
  const [fields, sources] = [new Map<string, Output>(), new Map<string, string[]>()];
  for (const { key, value } of entries) {
    const isNamed =
      what === "an operation's input"
        ? checkMemberName(key, what, report)
        : checkName(key, what, whyKeyword(key.text), report, isVariableName);
    const keys = readDefinition(value, what, report);
    const part = keys && types.readPart(key, keys);
    sources.set(key.text, readSource(keys?.from, report) ?? [key.text]);
    const secrecy = keys && readSecrecy(keys, report);
    if (isNamed && part && checkNoReference(part, key.at, report))
      fields.set(key.text, { ...part, ...secrecy });
  }
  return fields.size === entries.length ? { fields, sources } : undefined;
}

function readSecrecy(keys: Definition, report: Report): Pick<Output, 'sensitive' | 'agentReadable'> {
  const sensitive = readBoolean(keys.sensitive, report);
  const agentReadable = readAgentReadable(keys.agent_readable, report);
  if (sensitive && keys.agent_readable) {
    report.add(keys.agent_readable.at, {
      code: 'misplaced_key',
      message: 'A sensitive output is never shown to an agent, so `agent_readable` does not apply to it.',
      hint: 'Remove one of the two.',
    });
  }
  return { ...(sensitive && { sensitive }), ...(agentReadable && { agentReadable }) };
}

/** A tool's own description, which is pinned whole, is often longer than an author's. */
function readDescription(tree: Tree | undefined, report: Report): string | undefined {
  const text = tree?.kind === 'scalar' ? tree.text.trim() : '';
  return text.length > maxTextCharacters && text.length <= maxStringCharacters
    ? text
    : readProse(tree, report);
}

function readInput(
  keys: OperationKeys,
  types: TypeReader,
  report: Report,
): { fields: Map<string, Part>; schema?: string } | undefined {
  if (!keys.input_schema) return readMembers(keys.input, "an operation's input", types, report);
  if (keys.input) {
    report.add(keys.input.at, {
      code: 'misplaced_key',
      message: 'An operation has `input` or `input_schema`, and not both.',
      hint: 'Put rules on its inputs under the `input` of an action that forwards to it.',
    });
  }
  // What a PATCH leaves out stays as it is, whatever its `default`.
  const isPatch = keys.method?.kind === 'scalar' && keys.method.text === 'PATCH';
  return readInputSchema(keys.input_schema, !isPatch, report);
}

function checkNoReference({ name, shape }: Part, at: Location, report: Report): boolean {
  if (referredEntities(shape).length === 0) return true;
  report.add(at, {
    code: 'invalid_value',
    message: `${quoted(name)} cannot hold a reference: another system knows nothing of these records.`,
    hint: 'Make it a `string`. `records.<entity>[…]` finds a record by its id.',
  });
  return false;
}

function readSource(tree: Tree | undefined, report: Report): string[] | undefined {
  const path = readText(tree, report);
  const steps = path?.text.split('.');
  if (!path || steps?.every((step) => /^[^\s[\]]+$/.test(step))) return steps;
  report.add(path.at, {
    code: 'invalid_value',
    message: `${quoted(path.text)} is not a path into the answer.`,
    hint: 'Join names and list positions with dots, as in `data.0.customerId`.',
  });
  return undefined;
}
