import { Injectable } from '@nestjs/common';
import type { ConnectorOperation } from '../../../core/contract/connector.js';
import { reportsFailure } from '../../../core/decision/calls/connector-output.js';
import type { JsonObject } from '../../../core/values/json.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import type { Values } from '../../../core/values/value.js';
import { ConnectorWarnings } from './connector-warnings.js';
import { Credentials, type Target } from './credentials.js';
import { scrubbed, type Delivery } from './delivery.js';
import { inputAsJson } from './encode-input.js';
import { httpRequest } from './http-request.js';
import { deliveryOf } from './http-result.js';
import { outcomeOf } from './mcp-result.js';
import type { McpServer } from './mcp/mcp-server.js';
import { McpServers } from './mcp/mcp-servers.js';
import { programOrigin, Secrets } from './secrets.js';

interface Attempt {
  readonly operation: ConnectorOperation;
  readonly input: JsonObject;
  readonly idempotencyKey: string | undefined;
  readonly deadlineMs: number;
}

/** Makes one attempt at an operation. It is given nothing of the caller's, so no token can be passed on. */
@Injectable()
export class ConnectorClient {
  constructor(
    private readonly credentials: Credentials,
    private readonly servers: McpServers,
    private readonly secrets: Secrets,
    private readonly warnings: ConnectorWarnings,
  ) {}

  /** Never rejects, and settles within the connector's time-out. */
  async send(operation: ConnectorOperation, args: Values, idempotencyKey?: string): Promise<Delivery> {
    try {
      const input = inputAsJson(operation, args);
      if (!input) return { kind: 'refused', cause: 'invalid_request' };
      const deadlineMs = performance.now() + operation.connector.timeoutMs;
      return judged(operation, await this.#attempt({ operation, input, idempotencyKey, deadlineMs }));
    } catch (error) {
      this.warnings.crashed(operation, error);
      return { kind: 'uncertain', cause: 'internal' };
    }
  }

  async #attempt(attempt: Attempt, mayRenew = true): Promise<Delivery> {
    const { connector, endpoint } = attempt.operation;
    const program = this.servers.programOf(connector);
    if (program && endpoint.type === 'mcp')
      return this.#scrubbed(await callTool(program, endpoint.tool, attempt), programOrigin(connector.name));

    const target = await this.credentials.targetOf(connector, attempt.deadlineMs);
    if ('kind' in target) return target;
    const delivery = await this.#sendTo(target, attempt);
    if (target.dropToken && delivery.kind === 'refused' && delivery.status === 401) {
      // A token can be withdrawn before it expires. Nothing was done, so the request may go again.
      target.dropToken();
      if (mayRenew) return this.#attempt(attempt, false);
    }
    return this.#scrubbed(delivery, target.url.origin);
  }

  async #sendTo(target: Target, attempt: Attempt): Promise<Delivery> {
    const { operation, input } = attempt;
    const { connector, endpoint } = operation;
    if (endpoint.type === 'mcp') return callTool(this.servers.at(connector, target), endpoint.tool, attempt);
    const headers = { ...target.headers, ...keyHeaders(attempt) };
    const request = httpRequest({ ...target, headers }, { ...operation, endpoint }, input);
    if (!request) return { kind: 'refused', cause: 'invalid_request' };
    const answer = await target.egress.request(request);
    return answer.kind === 'answered' ? deliveryOf(answer) : answer;
  }

  #scrubbed(delivery: Delivery, origin: string): Delivery {
    return scrubbed(delivery, (json) => this.secrets.scrub(json, origin));
  }
}

async function callTool(server: McpServer, name: string, attempt: Attempt): Promise<Delivery> {
  const { input, idempotencyKey, deadlineMs } = attempt;
  const params = { name, arguments: input, _meta: { 'countersign/idempotency-key': idempotencyKey } };
  // The key goes with the call alone: the answer to a handshake must not be kept under it.
  const reply = await server.request('tools/call', params, { deadlineMs, headers: keyHeaders(attempt) });
  return reply.kind === 'replied' ? outcomeOf(reply.message, reply.status) : reply;
}

function keyHeaders({ operation, idempotencyKey }: Attempt): Target['headers'] {
  if (idempotencyKey === undefined) return {};
  return { [operation.connector.idempotencyHeader.toLowerCase()]: idempotencyKey };
}

/** Where a success may be a failure in disguise, an answer that cannot be read shows neither. */
function judged(operation: ConnectorOperation, delivery: Delivery): Delivery {
  if (delivery.kind !== 'succeeded' || !operation.failedWhen) return delivery;
  const { status, body, unread = 'unreadable' } = delivery;
  if (body === undefined) return status === 204 ? delivery : { kind: 'uncertain', status, cause: unread };
  if (!reportsFailure(operation, body)) return delivery;
  return { kind: 'refused', status, cause: 'reported_failure', text: stringifyJson(body) };
}
