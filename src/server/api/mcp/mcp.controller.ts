import { z } from 'zod';
import assert from 'node:assert';
import { Controller, Post, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { maxBodyBytes } from '../../platform/limits.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import type { Json } from '../../../core/values/json.js';
import { maxWaitSeconds } from '../proposals/proposals.schemas.js';
import { Route } from '../../platform/http/route.js';
import { jsonObject } from '../../platform/schema.js';
import { McpEndpoint } from './mcp-endpoint.js';
import { mcpPath } from './public-address.js';

const messageOrBatch = z
  .xor([jsonObject, z.array(jsonObject)])
  .describe('A JSON-RPC message, or a batch of them.');

const delegates = new WeakMap<Identity, Identity>();

/** Whoever the token was issued to, a model holds it now: only its agent roles count. Much is cached by this object. */
function heldByModel(caller: Identity): Identity {
  if (caller.delegated) return caller;
  const delegate = delegates.get(caller) ?? { ...caller, delegated: true };
  delegates.set(caller, delegate);
  return delegate;
}

@ApiTags('mcp')
@Controller(mcpPath)
export class McpController {
  constructor(private readonly endpoint: McpEndpoint) {}

  @Post()
  @Authenticated()
  @Route({
    id: 'mcp',
    summary: 'The Model Context Protocol, over Streamable HTTP',
    body: messageOrBatch,
    answer: ['Its JSON-RPC response.', messageOrBatch],
    others: {
      202: 'A notification was taken.',
      '4XX': ['A JSON-RPC error, for a message or header that the protocol refuses.', jsonObject],
    },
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
      // An abort makes an exception with a stack, which an answer that was sent has no use for.
      if (!reply.raw.writableEnded) gone.abort();
    };
    const deadline = Array.isArray(body) ? setTimeout(stopWaiting, maxWaitSeconds * 1000) : undefined;
    reply.raw.once('close', stopWaiting);
    const { status, text } = await this.endpoint.answer(body ?? null, {
      identity: heldByModel(caller),
      headers,
      sizeBytes: Number(headers['content-length'] ?? maxBodyBytes),
      ticket,
      gone,
    });
    if (text === '') void reply.code(status).send();
    else void reply.code(status).type('application/json').send(Buffer.from(text));
  }
}
