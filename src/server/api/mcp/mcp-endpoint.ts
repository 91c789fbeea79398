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
import { actorOf } from '../../../core/decision/actor.js';
import { fenceNotice } from '../../../core/fence/fence.js';
import { isJsonArray, type Json } from '../../../core/values/json.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { version } from '../../platform/version.js';
import { type ServiceError, toServiceError } from '../../platform/errors/service-error.js';
import { Configuration } from '../../platform/configuration.js';
import { ExactWire } from './exact-wire.js';
import { MessageQueue } from './message-queue.js';
import { offeredTools } from './offered-tools.js';
import { readPlainCall, type PlainCall } from './plain-call.js';
import { mcpPath, PublicAddress } from './public-address.js';
import { ToolRunner, type Exchange, type ToolCall } from './tool-runner.js';

const instructions =
  'A tool that changes something makes a proposal, which a contract allows, denies or holds for a person. ' +
  'Only the outcome "allowed" means that it was done, and any of its calls only once that has "succeeded". ' +
  fenceNotice;

const serverInfo = { name: 'countersign', title: 'Countersign', version };
/** What the library adds to a result on the modern revision. */
const modernMembers = `,"resultType":"complete","_meta":${JSON.stringify({ 'io.modelcontextprotocol/serverInfo': serverInfo })}`;

/** The library is shown no other header, and so never the token. */
const protocolHeaders = ['accept', 'content-type', 'mcp-protocol-version', 'mcp-method', 'mcp-name'];

/** What the library makes for one message. */
const messageBytes = 8 * 1024;
/** The library refuses a longer batch. */
const maxBatchMessages = 100;

/** What the messages of one request share. */
interface Round {
  readonly exchange: Exchange;
  readonly wire: ExactWire;
  readonly queue: MessageQueue;
  /** Set if a quota refused a tool call. */
  throttled?: ServiceError;
}

interface ToolResult {
  readonly content: CallToolResult['content'];
  /** JSON, with exact numbers. */
  readonly structured?: string;
  readonly isError: boolean;
}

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
    private readonly configuration: Configuration,
  ) {}

  async answer(body: Json, exchange: Exchange): Promise<McpReply> {
    const messageCount = isJsonArray(body) ? Math.min(body.length, maxBatchMessages) : 1;
    exchange.ticket.take(messageBytes * messageCount);
    const wire = new ExactWire();
    const round: Round = { exchange, wire, queue: new MessageQueue(exchange.ticket, messageCount) };
    const plain = readPlainCall(body, exchange.headers);
    if (plain) return this.#answerPlain(plain, round);
    const parsedBody = wire.inbound(body);
    const headers = new Headers();
    for (const name of protocolHeaders) {
      const value = exchange.headers[name];
      if (typeof value === 'string') headers.set(name, value);
    }
    const request = new Request(this.address.origin + mcpPath, { method: 'POST', headers });
    const serve = (await isLegacyRequest(request, parsedBody)) ? serve2025 : serve2026;
    const server = this.#server(round);
    try {
      const response = await serve(server, request, parsedBody);
      const text = wire.restore(await response.text());
      // A tool error would invite the model to try again at once. A batch keeps its other answers.
      if (round.throttled && !isJsonArray(body)) throw round.throttled;
      return { status: response.status, text };
    } finally {
      await round.queue.finish();
      await server.close();
    }
  }

  async #answerPlain({ id, call, isModern }: PlainCall, round: Round): Promise<McpReply> {
    const { content, structured, isError } = await this.#call(call, round);
    await round.queue.finish();
    if (round.throttled) throw round.throttled;
    const exact = structured === undefined ? '' : `,"structuredContent":${structured}`;
    const result = `{"content":${JSON.stringify(content)}${exact},"isError":${String(isError)}${isModern ? modernMembers : ''}}`;
    return { status: 200, text: `{"result":${result},"jsonrpc":"2.0","id":${stringifyJson(id)}}` };
  }

  /** The library's `McpServer` would refuse unknown tools and ill-fitting arguments before they were logged. */
  #server(round: Round): Server {
    const server = new Server(serverInfo, {
      capabilities: { tools: {} },
      instructions,
      cacheHints: { 'tools/list': { ttlMs: 0, cacheScope: 'private' } },
    });
    // The library never answers a cancelled message, and its batch would wait for that answer for ever.
    server.removeNotificationHandler('notifications/cancelled');
    server.setRequestHandler('tools/list', () => this.#list(round));
    server.setRequestHandler('tools/call', async ({ params }) => {
      const call = { name: params.name, args: round.wire.argumentsOf(params.arguments), meta: params._meta };
      const { content, structured, isError } = await this.#call(call, round);
      return { content, ...(structured && { structuredContent: round.wire.standIn(structured) }), isError };
    });
    return server;
  }

  async #list({ exchange, wire, queue }: Round): Promise<{ tools: Tool[] }> {
    try {
      return await queue.run(async () => {
        const contract = await this.contracts.active();
        const tools = wire.outbound(offeredTools(contract, actorOf(contract, exchange.identity))) as Tool[];
        return { result: { tools }, bytes: JSON.stringify(tools).length, isRead: true };
      });
    } catch (error) {
      throw this.#problem(error);
    }
  }

  async #call(call: ToolCall, round: Round): Promise<ToolResult> {
    const { exchange, queue } = round;
    try {
      return await queue.run<ToolResult>(async () => {
        const { value, content, isError, isRead } = await this.tools.run(call, exchange);
        const text = stringifyJson(value);
        const blocks = content ? [...content] : [{ type: 'text' as const, text }];
        return {
          result: { content: blocks, structured: text, isError },
          isRead,
          bytes: blocks.reduce(
            (sum, block) => sum + ('text' in block ? block.text : block.data).length,
            text.length,
          ),
        };
      });
    } catch (error) {
      const problem = this.#problem(error);
      const { code, message: detail } = problem;
      if (code === 'over_quota') round.throttled = problem;
      return { content: [{ type: 'text', text: stringifyJson({ code, detail }) }], isError: true };
    }
  }

  /** The library would send an error's own message, which may quote a value. */
  #problem(error: unknown): ServiceError {
    const problem = toServiceError(error);
    if (problem !== error) {
      this.configuration.logger.error({ route: mcpPath, code: problem.code, err: error }, 'request failed');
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
