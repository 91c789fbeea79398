import { applyDecorators, Controller, Post, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiHeader, ApiOkResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyContextConfig, FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { openGrant } from '../../store/conversations/conversation.js';
import type { Identity } from '../../core/decision/actor.js';
import { Caller, Granted } from '../../server/platform/http/access.js';
import type { Json } from '../../core/values/json.js';
import { stringifyJson } from '../../core/values/stringify.js';
import { imageBody } from '../../server/api/conversations/conversations.schemas.js';
import { ServiceError } from '../../server/platform/errors/service-error.js';
import { Route, toOpenApi } from '../../server/platform/http/route.js';
import { statusOf } from '../../server/platform/http/problem.js';
import { anthropicMessages } from './anthropic-messages.js';
import { chatCompletions } from './chat-completions.js';
import { ChatProxy } from './chat-proxy.js';
import {
  chatRequestSchema,
  completionSchema,
  messageSchema,
  messagesRequestSchema,
  responseSchema,
  responsesRequestSchema,
} from './chat.schemas.js';
import { invalid, objectOf, type ModelApi } from './model-api.js';
import { ModelError } from './model-client.js';
import { openAiResponses } from './openai-responses.js';

type Request = FastifyRequest<{ Body: Json | undefined }>;

const openAi = { problemMembers: openAiError };
const anthropic = { problemMembers: anthropicError, tokenHeader: 'x-api-key' };

const anthropicErrorTypes: Partial<Record<number, string>> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
};

@ApiTags('screening')
@Controller('v1')
export class ChatController {
  constructor(private readonly proxy: ChatProxy) {}

  @Post('chat/completions')
  @ProxyRoute('completeChat', "OpenAI's Chat Completions", chatRequestSchema, completionSchema, openAi)
  complete(
    @Caller() identity: Identity,
    @Req() request: Request,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Buffer> {
    return this.#answer(chatCompletions, identity, request, reply);
  }

  @Post('responses')
  @ProxyRoute('createResponse', "OpenAI's Responses", responsesRequestSchema, responseSchema, openAi)
  respond(
    @Caller() identity: Identity,
    @Req() request: Request,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Buffer> {
    return this.#answer(openAiResponses, identity, request, reply);
  }

  @Post('messages')
  @ProxyRoute('createMessage', "Anthropic's Messages", messagesRequestSchema, messageSchema, anthropic)
  message(
    @Caller() identity: Identity,
    @Req() request: Request,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Buffer> {
    return this.#answer(anthropicMessages, identity, request, reply);
  }

  async #answer(
    api: ModelApi,
    orchestrator: Identity,
    request: Request,
    reply: FastifyReply,
  ): Promise<Buffer> {
    const { headers } = request;
    const id = headers['countersign-conversation'];
    if (typeof id !== 'string' || id === '')
      throw new ServiceError(
        'conversation_required',
        "Send the conversation's id as Countersign-Conversation.",
      );
    const body = objectOf(request.body);
    const streams = body.stream ?? false;
    if (typeof streams !== 'boolean') throw invalid('"stream" must be true or false.');
    // Nobody should pay for a reply that nobody will read.
    const hangUp = new AbortController();
    if (reply.raw.destroyed) hangUp.abort();
    reply.raw.once('close', () => {
      hangUp.abort();
    });
    const screened = await this.proxy.complete({
      api,
      orchestrator,
      id,
      body,
      headers,
      hungUp: hangUp.signal,
    });
    const names = new Set(screened.flags.map(({ name }) => name));
    if (names.size > 0) void reply.header('countersign-flags', [...names].join(', '));
    void reply.type(streams ? 'text/event-stream; charset=utf-8' : 'application/json');
    const answer = { ...screened.reply, countersign: { flags: screened.flags } };
    return Buffer.from(streams ? api.events(answer, body) : stringifyJson(answer));
  }
}

function ProxyRoute(
  id: string,
  api: string,
  body: z.ZodType,
  answer: z.ZodType,
  config: FastifyContextConfig,
): MethodDecorator {
  const otherHeader = config.tokenHeader ? ` The token may be sent as \`${config.tokenHeader}\`.` : '';
  return applyDecorators(
    ApiHeader({ name: 'Countersign-Conversation', required: true, description: "The conversation's id." }),
    Route({
      id,
      summary: `Ask the model through ${api} API, and record and screen both directions`,
      description: `Every error also has that API's member \`error\`. A \`model_error\` has the status that the model gave.${otherHeader}`,
      body,
      answer: ['The screened reply.', []],
      others: {
        400: '`conversation_required` or `invalid_body`.',
        404: '`chat_off`, or `not_found`: this subject opened no such conversation.',
        409: '`conversation_ended`.',
        413: '`body_too_large`, `image_too_large` or `conversation_full`.',
        502: '`model_unavailable`.',
        503: '`chat_misconfigured`.',
        504: '`model_timeout`.',
      },
    }) as MethodDecorator,
    ApiOkResponse({
      headers: {
        'Countersign-Flags': { description: 'The names of any flags.', schema: { type: 'string' } },
      },
      content: {
        'application/json': { schema: toOpenApi(answer, 'output') },
        'text/event-stream': { schema: { type: 'string' } },
      },
    }),
    RouteConfig({ ...imageBody, ...config }),
    Granted(openGrant),
  );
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

function anthropicError(problem: ServiceError): object {
  const status = statusOf(problem);
  const usual = anthropicErrorTypes[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
  const { type = usual } = problem instanceof ModelError ? problem.labels : {};
  return { type: 'error', error: { type, message: problem.message } };
}
