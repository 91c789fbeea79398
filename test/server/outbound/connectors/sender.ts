import assert from 'node:assert/strict';
import { onTestFinished } from 'vitest';
import { Addresses } from '../../../../src/server/outbound/connectors/addresses.js';
import { Credentials } from '../../../../src/server/outbound/connectors/credentials.js';
import { McpServers } from '../../../../src/server/outbound/connectors/mcp/mcp-servers.js';
import { ConnectorClient } from '../../../../src/server/outbound/connectors/connector-client.js';
import { ConnectorWarnings } from '../../../../src/server/outbound/connectors/connector-warnings.js';
import { Egress } from '../../../../src/server/outbound/connectors/egress.js';
import { Secrets } from '../../../../src/server/outbound/connectors/secrets.js';
import { compileContract } from '../../../../src/core/compile.js';
import type { Values } from '../../../../src/core/values/value.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import { createLogger } from '../../../../src/server/platform/telemetry/logger.js';

/** Sends the operation `op` of a connector that is given as it would be written in a contract. */
export function senderFor(connector: object, env: Record<string, string>) {
  const text = JSON.stringify({
    connectors: { other: connector },
    entities: { note: { fields: { text: 'string' } } },
  });
  const compiled = compileContract([{ path: 'contract.yaml', text }]);
  assert('contract' in compiled, JSON.stringify(compiled));
  const operation = compiled.contract.operations.get('other.op');
  assert(operation);
  const settings = readSettings(env);
  const egress = new Egress(settings.egress);
  onTestFinished(() => egress.close());
  const secrets = new Secrets(settings.secrets, settings.connectors);
  const addresses = new Addresses(settings.connectors, egress);
  const endings: string[] = [];
  const servers = new McpServers(settings.connectors, () => (ending) => endings.push(ending));
  onTestFinished(() => servers.close());
  const warnings = new ConnectorWarnings(createLogger('error'), addresses, secrets);
  const client = new ConnectorClient(new Credentials(addresses, secrets), servers, secrets, warnings);
  const send = (args: Values = {}, key?: string) => client.send(operation, args, key);
  return Object.assign(send, { operation, endings, close: () => servers.close() });
}
