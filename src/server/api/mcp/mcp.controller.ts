import assert from 'node:assert';
import { Controller, Post, Req, Res } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { maxBodyBytes } from '../../platform/limits.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import type { Json } from '../../../core/values/json.js';
import { maxWaitSeconds } from '../proposals/wait-query.js';
import { McpEndpoint } from './mcp-endpoint.js';
import { mcpPath } from './public-address.js';

const message = { type: 'object', additionalProperties: true };
const messageOrBatch = { oneOf: [message, { type: 'array', items: message }] };

@ApiTags('mcp')
@Controller(mcpPath)
export class McpController {
  constructor(private readonly endpoint: McpEndpoint) {}

  @Post()
  @Authenticated()
  @ApiOperation({ operationId: 'mcp', summary: 'The Model Context Protocol, over Streamable HTTP' })
  @ApiBody({ description: 'A JSON-RPC message, or a batch of them.', schema: messageOrBatch })
  @ApiOkResponse({ description: 'Its JSON-RPC response.', schema: messageOrBatch })
  @ApiResponse({ status: 202, description: 'A notification was taken.' })
  @ApiResponse({
    status: '4XX',
    description: 'A JSON-RPC error, for a message or header that the protocol refuses.',
    schema: message,
  })
  async serve(
    @Caller() caller: Identity,
    @Req() { body, headers, ticket }: FastifyRequest<{ Body: Json | undefined }>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    assert(ticket, 'A request with a token has been admitted.');
    const gone = new AbortController();
    const stopWaiting = (): void => {
      clearTimeout(deadline);
      gone.abort();
    };
    const deadline = Array.isArray(body) ? setTimeout(stopWaiting, maxWaitSeconds * 1000) : undefined;
    reply.raw.once('close', stopWaiting);
    const { status, text } = await this.endpoint.answer(body ?? null, {
      // Whoever the token was issued to, a model holds it now: only its agent roles count.
      identity: { ...caller, delegated: true },
      headers,
      sizeBytes: Number(headers['content-length'] ?? maxBodyBytes),
      ticket,
      gone: gone.signal,
    });
    if (text === '') void reply.code(status).send();
    else void reply.code(status).type('application/json').send(Buffer.from(text));
  }
}
