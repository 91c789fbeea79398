import { Controller, HttpCode, Post, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiHeader, ApiOkResponse, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { openGrant } from '../../store/conversations/conversation.js';
import type { Identity } from '../../core/decision/actor.js';
import { Caller, Granted } from '../../server/platform/http/access.js';
import type { Json } from '../../core/values/json.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { openAiError } from './chat-error.js';
import { ChatProxy } from './chat-proxy.js';
import { chatRequestSchema, completionSchema } from './chat.openapi.js';
import { readRequest } from './read-request.js';
import { asEvents, asJson } from './write-completion.js';

@ApiTags('screening')
@Controller('v1/chat/completions')
export class ChatController {
  constructor(private readonly proxy: ChatProxy) {}

  @Post()
  @HttpCode(200)
  @Granted(openGrant)
  @RouteConfig({ problemMembers: openAiError })
  @ApiOperation({
    operationId: 'completeChat',
    summary: 'Ask the model, and record and screen both directions',
    description:
      "Every error also has OpenAI's member `error`. A `model_error` has the status that the model gave.",
  })
  @ApiHeader({ name: 'Countersign-Conversation', required: true, description: "The conversation's id." })
  @ApiBody({ schema: chatRequestSchema })
  @ApiOkResponse({
    description: 'The screened reply.',
    headers: { 'Countersign-Flags': { description: 'The names of any flags.', schema: { type: 'string' } } },
    content: {
      'application/json': { schema: completionSchema },
      'text/event-stream': { schema: { type: 'string' } },
    },
  })
  @ApiResponse({ status: 400, description: '`conversation_required` or `invalid_body`.' })
  @ApiResponse({
    status: 404,
    description: '`chat_off`, or `not_found`: this subject opened no such conversation.',
  })
  @ApiResponse({ status: 409, description: '`conversation_ended`.' })
  @ApiResponse({ status: 413, description: '`body_too_large` or `conversation_full`.' })
  @ApiResponse({ status: 502, description: '`model_unavailable`.' })
  @ApiResponse({ status: 503, description: '`chat_misconfigured`.' })
  @ApiResponse({ status: 504, description: '`model_timeout`.' })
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
    const request = readRequest(body);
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
