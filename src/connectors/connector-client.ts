import { Injectable } from '@nestjs/common';
import type { ConnectorAuth, ConnectorOperation } from '../contract/connector.js';
import type { Values } from '../expression/value.js';
import { ConnectorWarnings } from './connector-warnings.js';
import type { Delivery } from './delivery.js';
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
      if (delivery.kind !== 'succeeded' || delivery.body === undefined) return delivery;
      return { ...delivery, body: this.secrets.scrub(delivery.body, url.origin) };
    } catch (error) {
      this.warnings.crashed(operation, error);
      return { kind: 'uncertain', cause: 'internal' };
    }
  }

  async #attempt(operation: ConnectorOperation, url: URL, args: Values, key?: string): Promise<Delivery> {
    const { connector, endpoint } = operation;
    if (!this.egress.allows(url.origin)) return { kind: 'refused', cause: 'egress' };
    const headers = Object.fromEntries(
      [...connector.headers].map(([name, text]) => [name.toLowerCase(), text]),
    );
    if (connector.auth) {
      const secret = this.secrets.valueFor(connector.auth.secret, url.origin);
      if (secret === undefined) return { kind: 'refused', cause: 'secret' };
      headers[connector.auth.header.toLowerCase()] = credentials(connector.auth, secret);
    }
    const keyHeaders = key === undefined ? {} : { [connector.idempotencyHeader.toLowerCase()]: key };
    const target = { url, headers, timeoutMs: connector.timeoutMs };
    const input = inputAsJson(operation.input, args);
    return endpoint.type === 'http'
      ? callHttp(this.egress, { ...target, headers: { ...headers, ...keyHeaders } }, endpoint, input)
      : callMcp(this.egress, target, { tool: endpoint.tool, input, idempotencyKey: key, keyHeaders });
  }
}

function credentials({ scheme }: ConnectorAuth, secret: string): string {
  if (scheme === 'raw') return secret;
  return scheme === 'bearer' ? `Bearer ${secret}` : `Basic ${basicCredentials(secret)}`;
}
