import { Controller, Delete, Get, Header, Param, Post, Query, Req } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import {
  ApiBody,
  ApiCreatedResponse,
  ApiHeader,
  ApiOkResponse,
  ApiOperation,
  ApiQuery,
  ApiResponse,
  ApiTags,
} from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { readPage, type Page } from '../../platform/page.js';
import { Caller, Granted } from '../../platform/http/access.js';
import type { Json } from '../../../core/values/json.js';
import { readIdempotencyKey } from '../proposals/idempotency-header.js';
import {
  openGrant,
  type ConversationSummary,
  type ConversationTimeline,
  type OpenedConversation,
  type PostedMessages,
} from '../../../store/conversations/conversation.js';
import {
  messagesSchema,
  openedSchema,
  openingSchema,
  postedSchema,
  summaryPageSchema,
  summarySchema,
  timelineSchema,
} from './conversations.openapi.js';
import { Opener } from './opener.js';
import { readMessages } from './read-messages.js';
import { Recorder } from './recorder.js';
import { Timelines } from './timelines.js';

type JsonRequest = FastifyRequest<{ Body: Json | undefined }>;

const notOwn = { status: 404, description: '`not_found`: this subject opened no such conversation.' };
const limit = { name: 'limit', required: false, schema: { type: 'integer' } };
const cursor = { name: 'cursor', required: false, schema: { type: 'string' } };

@ApiTags('conversations')
@Controller('v1/conversations')
export class ConversationsController {
  constructor(
    private readonly opener: Opener,
    private readonly recorder: Recorder,
    private readonly timelines: Timelines,
  ) {}

  @Post()
  @Granted(openGrant)
  @Header('cache-control', 'no-store')
  @ApiOperation({ operationId: 'openConversation', summary: "Exchange a user's agent token for a handle" })
  @ApiBody({ schema: openingSchema })
  @ApiCreatedResponse({ description: 'The handle works on every replica.', schema: openedSchema })
  @ApiResponse({ status: 422, description: '`invalid_user_token`, `unknown_entity` or `role_not_held`.' })
  open(@Caller() identity: Identity, @Req() { body }: JsonRequest): Promise<OpenedConversation> {
    return this.opener.open(identity, body);
  }

  @Post(':id/messages')
  @Granted(openGrant)
  @ApiOperation({ operationId: 'addMessages', summary: 'Record what the model is about to see, or has said' })
  @ApiHeader({ name: 'Idempotency-Key', required: false, description: 'A repeated post adds nothing.' })
  @ApiBody({ schema: messagesSchema })
  @ApiCreatedResponse({ description: 'They count for every later proposal.', schema: postedSchema })
  @ApiResponse(notOwn)
  @ApiResponse({ status: 409, description: '`conversation_ended`.' })
  @ApiResponse({ status: 413, description: '`message_too_large` or `conversation_full`. Nothing was added.' })
  @ApiResponse({ status: 422, description: '`idempotency_key_reused`.' })
  add(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @Req() { body, headers }: JsonRequest,
  ): Promise<PostedMessages> {
    return this.recorder.add(
      identity,
      id,
      readMessages(body),
      readIdempotencyKey(headers['idempotency-key']),
    );
  }

  @Delete(':id')
  @Granted(openGrant)
  @RouteConfig({ optionalBody: true })
  @ApiOperation({ operationId: 'closeConversation', summary: 'End a conversation, and erase its text' })
  @ApiOkResponse({ description: 'Every replica refuses its handle within a second.', schema: summarySchema })
  @ApiResponse(notOwn)
  close(@Caller() identity: Identity, @Param('id') id: string): Promise<ConversationSummary> {
    return this.recorder.close(identity, id);
  }

  @Get()
  @Granted('audit.read')
  @ApiOperation({ operationId: 'listConversations', summary: 'List conversations' })
  @ApiQuery(limit)
  @ApiQuery(cursor)
  @ApiOkResponse({ description: 'Newest first.', schema: summaryPageSchema })
  list(@Query() query: object): Promise<Page<ConversationSummary>> {
    return this.timelines.list(readPage(query, []));
  }

  @Get(':id')
  @Granted('audit.read')
  @Header('cache-control', 'no-store')
  @ApiOperation({ operationId: 'readConversation', summary: "Read a conversation's messages and decisions" })
  @ApiQuery(limit)
  @ApiQuery(cursor)
  @ApiOkResponse({ description: 'A page of its timeline, oldest first.', schema: timelineSchema })
  read(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @Query() query: object,
  ): Promise<ConversationTimeline> {
    return this.timelines.read(identity, id, readPage(query, []));
  }
}
