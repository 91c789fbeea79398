import { compileContract } from '../../../../core/compile.js';
import type { Connector } from '../../../../core/contract/contract.js';
import { objectIn } from '../../../../core/contract/sections/flat-schema.js';
import { isOpen } from '../../../../core/contract/sections/schema-reader.js';
import type { JsonObject } from '../../../../core/values/json.js';
import { listMcpTools } from '../../../../server/outbound/connectors/mcp-tools.js';
import { connectorVariable } from '../../../../server/platform/settings/connector-settings.js';
import { connectTools, filesIn, type LeftOut, type ToolOptions } from './connect-tools.js';
import type { OfferedOperation } from './connector-file.js';

export async function connectMcp(name: string, options: ToolOptions): Promise<void> {
  const { secret } = options;
  const known = await connectorIn(options.out, name);
  const [url, command] = [connectorVariable(name, 'URL'), connectorVariable(name, 'COMMAND')];
  const isLocated = Boolean(process.env[url]?.trim()) || Boolean(process.env[command]?.trim());
  const env = isLocated ? process.env : { ...process.env, [url]: known?.url };
  const auth = known?.auth ?? (secret ? { secret, header: 'Authorization', scheme: 'bearer' } : undefined);
  const tools = await listMcpTools(name, env, auth);
  const names = tools.map((tool) => tool.name);
  const operations = tools.map((tool) =>
    operationOf(tool, names.indexOf(tool.name) !== names.lastIndexOf(tool.name)),
  );
  const settings = { type: 'mcp', ...(secret && { auth: { secret } }) };
  const advice = known ? [] : [`Give the service the same ${env[command] ? command : url}.`];
  await connectTools(name, { settings, operations, advice }, options);
}

async function connectorIn(dir: string, name: string): Promise<Connector | undefined> {
  const files = await filesIn(dir);
  // The author's rules in other files may be what no longer fits the server.
  for (const part of [files, files.filter(({ path }) => path === `${name}.yaml`)]) {
    const compiled = compileContract(part);
    if ('contract' in compiled)
      return [...compiled.contract.operations.values()].find(({ connector }) => connector.name === name)
        ?.connector;
  }
  return undefined;
}

function operationOf(tool: JsonObject, isRepeated: boolean): OfferedOperation | LeftOut {
  const { name, description, inputSchema = { type: 'object' } } = tool;
  if (typeof name !== 'string') return { name: '(a tool)', reason: 'It has no name.' };
  if (isRepeated) return { name, reason: 'The server lists two tools of this name.' };
  if (objectIn(tool.execution).taskSupport === 'required')
    return { name, reason: 'It runs only as a task, and a call waits for its answer.' };
  const prose = typeof description === 'string' ? description.trim() : '';
  return {
    name,
    pinned: { ...(prose && { description: prose }), tool: name, input_schema: inputSchema },
    ...(objectIn(tool.annotations).readOnlyHint === true && { readOnly: 'hinted' }),
    notes: isOpen(objectIn(inputSchema)) ? ['arguments that its schema allows and does not name'] : [],
  };
}
