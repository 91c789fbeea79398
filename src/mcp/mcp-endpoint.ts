/* eslint-disable @typescript-eslint/no-deprecated -- `Server` is marked so to steer ordinary uses to `McpServer`. */
import {
  createMcpHandler,
  isLegacyRequest,
  Server,
  WebStandardStreamableHTTPServerTransport,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { actorOf } from '../decision/actor.js';
import { fenceNotice } from '../fence/fence.js';
import { problemOf } from '../http/problem-of.js';
import type { Problem } from '../http/problem.js';
import type { Json } from '../json/json.js';
import { stringifyJson } from '../json/stringify.js';
import { overQuotaCode } from '../overload/quotas.js';
import { ContractStore } from '../store/contract-store.js';
import { version } from '../version.js';
import { ExactWire } from './exact-wire.js';
import { McpOptions } from './mcp-options.js';
import { offeredTools } from './offered-tools.js';
import { mcpPath, PublicAddress } from './public-address.js';
import { ToolRunner, type Exchange, type ToolCall } from './tool-runner.js';

const instructions =
  'A tool that changes something makes a proposal, which a contract allows, denies or holds for a person. ' +
  'Only the outcome "allowed" means that it was done, and any of its calls only once that has "succeeded". ' +
  fenceNotice;

/** The library is shown no other header, and so never the token. */
const protocolHeaders = ['accept', 'content-type', 'mcp-protocol-version', 'mcp-method', 'mcp-name'];

export interface McpReply {
  readonly status: number;
  /** JSON, or empty. */
  readonly text: string;
}

/** Answers each request from a server of its own, so nothing is kept between two and any replica will do. */
@Injectable()
export class McpEndpoint {
  constructor(
    private readonly contracts: ContractStore,
    private readonly tools: ToolRunner,
    private readonly address: PublicAddress,
    private readonly options: McpOptions,
  ) {}

  async answer(body: Json, exchange: Exchange): Promise<McpReply> {
    const wire = new ExactWire();
    const parsedBody = wire.inbound(body);
    const headers = new Headers();
    for (const name of protocolHeaders) {
      const value = exchange.headers[name];
      if (typeof value === 'string') headers.set(name, value);
    }
    const request = new Request(this.address.origin + mcpPath, { method: 'POST', headers });
    const serve = (await isLegacyRequest(request, parsedBody)) ? serve2025 : serve2026;
    const throttled: Problem[] = [];
    const server = this.#server(wire, exchange, throttled);
    try {
      const response = await serve(server, request, parsedBody);
      const text = wire.restore(await response.text());
      // A tool error would invite the model to try again at once. A batch keeps its other answers.
      if (throttled[0] && !Array.isArray(body)) throw throttled[0];
      return { status: response.status, text };
    } finally {
      await server.close();
    }
  }

  /** The library's `McpServer` would refuse unknown tools and ill-fitting arguments before they were logged. */
  #server(wire: ExactWire, exchange: Exchange, throttled: Problem[]): Server {
    const server = new Server(
      { name: 'countersign', title: 'Countersign', version },
      {
        capabilities: { tools: {} },
        instructions,
        cacheHints: { 'tools/list': { ttlMs: 0, cacheScope: 'private' } },
      },
    );
    server.setRequestHandler('tools/list', async () => {
      const contract = await this.contracts.active().catch((error: unknown) => {
        throw this.#problem(error);
      });
      return { tools: wire.outbound(offeredTools(contract, actorOf(contract, exchange.identity))) as Tool[] };
    });
    server.setRequestHandler('tools/call', ({ params }) =>
      this.#call(
        { name: params.name, args: wire.argumentsOf(params.arguments), meta: params._meta },
        wire,
        exchange,
        throttled,
      ),
    );
    return server;
  }

  async #call(
    call: ToolCall,
    wire: ExactWire,
    exchange: Exchange,
    throttled: Problem[],
  ): Promise<CallToolResult> {
    try {
      const { value, isError } = await this.tools.run(call, exchange);
      const structuredContent = wire.outbound(value) as Record<string, unknown>;
      return { content: [{ type: 'text', text: stringifyJson(value) }], structuredContent, isError };
    } catch (error) {
      const problem = this.#problem(error);
      const { code, message: detail } = problem;
      if (code === overQuotaCode) throttled.push(problem);
      return { content: [{ type: 'text', text: stringifyJson({ code, detail }) }], isError: true };
    }
  }

  /** The library would send an error's own message, which may quote a value. */
  #problem(error: unknown): Problem {
    const problem = problemOf(error);
    if (problem.status >= 500 && problem !== error) {
      this.options.logger.error({ route: mcpPath, code: problem.code, err: error }, 'request failed');
    }
    return problem;
  }
}

/** No notification is ever sent, so a subscription would only hold a connection open. */
function serve2026(server: Server, request: Request, parsedBody: unknown): Promise<Response> {
  const handler = createMcpHandler(() => server, { legacy: 'reject', maxSubscriptions: 0 });
  return handler.fetch(request, { parsedBody });
}

/** The handler's own fallback would answer with an event stream. */
async function serve2025(server: Server, request: Request, parsedBody: unknown): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody });
}
