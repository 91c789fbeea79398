import { Controller, Post, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiHeader, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { openGrant } from '../../store/conversations/conversation.js';
import type { Identity } from '../../core/decision/actor.js';
import { Caller, Granted } from '../../server/platform/http/access.js';
import type { Json } from '../../core/values/json.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { Route, toOpenApi } from '../../server/platform/http/route.js';
import { statusOf } from '../../server/platform/http/problem.js';
import { PublicAddress } from '../../server/api/mcp/public-address.js';
import { ChatProxy } from './chat-proxy.js';
import { readRequest } from './read-request.js';
import { asEvents, asJson } from './write-completion.js';
import { chatRequestSchema, completionSchema } from './chat.schemas.js';
import { ModelError } from './model-client.js';

@ApiTags('screening')
@Controller('v1/chat/completions')
export class ChatController {
  constructor(
    private readonly proxy: ChatProxy,
    private readonly address: PublicAddress,
  ) {}

  @Post()
  @Granted(openGrant)
  @RouteConfig({ problemMembers: openAiError })
  @ApiOkResponse({
    headers: { 'Countersign-Flags': { description: 'The names of any flags.', schema: { type: 'string' } } },
    content: {
      'application/json': { schema: toOpenApi(completionSchema, 'output') },
      'text/event-stream': { schema: { type: 'string' } },
    },
  })
  @Route({
    id: 'completeChat',
    summary: 'Ask the model, and record and screen both directions',
    description:
      "Every error also has OpenAI's member `error`. A `model_error` has the status that the model gave.",
    body: chatRequestSchema,
    answer: ['The screened reply.', []],
    others: {
      400: '`conversation_required` or `invalid_body`.',
      404: '`chat_off`, or `not_found`: this subject opened no such conversation.',
      409: '`conversation_ended`.',
      413: '`body_too_large` or `conversation_full`.',
      502: '`model_unavailable`.',
      503: '`chat_misconfigured`.',
      504: '`model_timeout`.',
    },
  })
  @ApiHeader({ name: 'Countersign-Conversation', required: true, description: "The conversation's id." })
  async complete(
    @Caller() identity: Identity,
    @Req() { body, headers }: FastifyRequest<{ Body: Json | undefined }>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Buffer> {
    const id = headers['countersign-conversation'];
    if (typeof id !== 'string' || id === '')
      throw new ServiceError(
        'conversation_required',
        "Send the conversation's id as Countersign-Conversation.",
      );
    const request = readRequest(body, this.address.approvalUrl(''));
    // Nobody should pay for a reply that nobody will read.
    const hangUp = new AbortController();
    if (reply.raw.destroyed) hangUp.abort();
    reply.raw.once('close', () => {
      hangUp.abort();
    });
    const completion = await this.proxy.complete(identity, id, request, hangUp.signal);
    const names = new Set(completion.flags.map(({ name }) => name));
    if (names.size > 0) void reply.header('countersign-flags', [...names].join(', '));
    void reply.type(request.streams ? 'text/event-stream; charset=utf-8' : 'application/json');
    return Buffer.from(request.streams ? asEvents(completion, request.streamsUsage) : asJson(completion));
  }
}

/** OpenAI's clients read the member `error`, which a problem document may have beside its own. */
function openAiError(problem: ServiceError): object {
  const { message } = problem;
  const {
    type = statusOf(problem) < 500 ? 'invalid_request_error' : 'server_error',
    code = problem.code,
    param = null,
  } = problem instanceof ModelError ? problem.labels : {};
  return { error: { message, type, code, param } };
}
