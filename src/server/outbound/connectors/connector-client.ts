import { Injectable } from '@nestjs/common';
import type { Connector, ConnectorAuth, ConnectorOperation } from '../../../core/contract/connector.js';
import type { Values } from '../../../core/values/value.js';
import { ConnectorWarnings } from './connector-warnings.js';
import { scrubbed, type Delivery } from './delivery.js';
import { Egress } from './egress.js';
import { inputAsJson } from './encode-input.js';
import { callHttp } from './http-call.js';
import { callMcp } from './mcp-call.js';
import { basicCredentials } from './scrub.js';
import { Secrets } from './secrets.js';

/** Makes one attempt at an operation. It is given nothing of the caller's, so no token can be passed on. */
@Injectable()
export class ConnectorClient {
  constructor(
    private readonly egress: Egress,
    private readonly secrets: Secrets,
    private readonly warnings: ConnectorWarnings,
  ) {}

  /** Never rejects. */
  async send(operation: ConnectorOperation, args: Values, idempotencyKey?: string): Promise<Delivery> {
    try {
      const url = new URL(operation.connector.url);
      const delivery = await this.#attempt(operation, url, args, idempotencyKey);
      return scrubbed(delivery, (json) => this.secrets.scrub(json, url.origin));
    } catch (error) {
      this.warnings.crashed(operation, error);
      return { kind: 'uncertain', cause: 'internal' };
    }
  }

  async #attempt(operation: ConnectorOperation, url: URL, args: Values, key?: string): Promise<Delivery> {
    const { connector, endpoint } = operation;
    if (!this.egress.allows(url.origin)) return { kind: 'refused', cause: 'egress' };
    const headers = headersFor(connector, this.secrets);
    if (!headers) return { kind: 'refused', cause: 'secret' };
    const keyHeaders = key === undefined ? {} : { [connector.idempotencyHeader.toLowerCase()]: key };
    const target = { url, headers, timeoutMs: connector.timeoutMs };
    const input = inputAsJson(operation.input, args);
    return endpoint.type === 'http'
      ? callHttp(this.egress, { ...target, headers: { ...headers, ...keyHeaders } }, endpoint, input)
      : callMcp(this.egress, target, { tool: endpoint.tool, input, idempotencyKey: key, keyHeaders });
  }
}

/** A connector's own headers, with its credentials. `undefined` if its secret may not be used. */
export function headersFor(
  { url, headers, auth }: Connector,
  secrets: Secrets,
): Record<string, string> | undefined {
  const fixed = Object.fromEntries([...headers].map(([name, text]) => [name.toLowerCase(), text]));
  if (!auth) return fixed;
  const secret = secrets.valueFor(auth.secret, new URL(url).origin);
  return secret === undefined
    ? undefined
    : { ...fixed, [auth.header.toLowerCase()]: credentials(auth, secret) };
}

function credentials({ scheme }: ConnectorAuth, secret: string): string {
  if (scheme === 'raw') return secret;
  return scheme === 'bearer' ? `Bearer ${secret}` : `Basic ${basicCredentials(secret)}`;
}
