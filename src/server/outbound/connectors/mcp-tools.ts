import type { Connector, ConnectorAuth } from '../../../core/contract/connector.js';
import { CountersignError } from '../../../core/error.js';
import { isJsonArray, isJsonObject, type JsonObject } from '../../../core/values/json.js';
import { connectorVariable, readConnectorSettings } from '../../platform/settings/connector-settings.js';
import { readEgressSettings, readSecretSettings } from '../../platform/settings/outbound-settings.js';
import { Addresses } from './addresses.js';
import { Credentials } from './credentials.js';
import { Egress } from './egress.js';
import { member } from './mcp-result.js';
import { McpServer } from './mcp/mcp-server.js';
import { programOrigin, Secrets } from './secrets.js';

const listTimeoutMs = 120_000;
const maxPages = 200;

/** The tools of the MCP server that `env` locates, as it describes them. For the command line. */
export async function listMcpTools(
  name: string,
  env: Readonly<Record<string, string | undefined>>,
  auth?: ConnectorAuth,
): Promise<JsonObject[]> {
  const settings = readConnectorSettings(env);
  const secrets = new Secrets(readSecretSettings(env), settings);
  const egress = new Egress(readEgressSettings(env));
  const addresses = new Addresses(settings, egress);
  const connector: Connector = {
    name,
    auth,
    headers: new Map(),
    idempotent: false,
    idempotencyHeader: '',
    timeoutMs: listTimeoutMs,
  };
  const deadlineMs = performance.now() + listTimeoutMs;
  let lastWords = '';
  let server: McpServer | undefined;

  function failed({ cause, status }: { cause: string; status?: number }): CountersignError {
    const detail = status === undefined ? cause : `${cause}, HTTP ${status}`;
    const message =
      cause === 'no_address' && !addresses.routeOf(connector)
        ? `Say where the server is, in ${connectorVariable(name, 'URL')} or ${connectorVariable(name, 'COMMAND')}.`
        : `The MCP server ${name} did not list its tools (${detail}).${lastWords}`;
    return new CountersignError('connector_failed', message);
  }

  try {
    const place =
      addresses.programOf(connector) ??
      (await new Credentials(addresses, secrets).targetOf(connector, deadlineMs));
    if ('kind' in place) throw failed(place);
    server = new McpServer(place, (ending, output = '') => {
      const text = secrets.scrub(output, programOrigin(name)) as string;
      lastWords = ` Its process ended with ${ending}.\n${text.replace(/[^\P{C}\n\t]/gu, '')}`.trimEnd();
    });
    const tools: JsonObject[] = [];
    for (let page = 0, params = {}; page < maxPages; page++) {
      const reply = await server.request('tools/list', params, { deadlineMs });
      if (reply.kind !== 'replied') throw failed(reply);
      const result = secrets.scrub(
        reply.message.result ?? null,
        'url' in place ? place.url.origin : programOrigin(name),
      );
      const [listed, cursor] = [member(result, 'tools'), member(result, 'nextCursor')];
      if (!isJsonArray(listed)) throw failed({ cause: 'mcp_error' });
      tools.push(...listed.filter(isJsonObject));
      if (typeof cursor !== 'string' || cursor === '') return tools;
      params = { cursor };
    }
    throw failed({ cause: `more than ${maxPages} pages` });
  } finally {
    await server?.close();
    await egress.close();
  }
}
