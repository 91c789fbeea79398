import { Controller, Delete, Get, Param, Post, Req } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiHeader, ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { Caller, Granted } from '../../platform/http/access.js';
import { Route, ValidBody, ValidQuery } from '../../platform/http/route.js';
import { pageQuery, pageSchema, type Page, type PageRequest } from '../../platform/page.js';
import { readIdempotencyKey } from '../idempotency-key.js';
import { openGrant, type ConversationSummary } from '../../../store/conversations/conversation.js';
import {
  openingBody,
  type Opening,
  openedSchema,
  type OpenedConversation,
  imageBody,
  messagesBody,
  summarySchema,
  postedSchema,
  type PostedMessages,
  timelineSchema,
  type ConversationTimeline,
} from './conversations.schemas.js';
import type { PostedMessage } from './message-screen.js';
import { Opener } from './opener.js';
import { Recorder } from './recorder.js';
import { Timelines } from './timelines.js';

const notOwn = { 404: '`not_found`: this subject opened no such conversation.' };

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
  @Route({
    id: 'openConversation',
    summary: "Exchange a user's agent token for a handle",
    status: 201,
    answer: ['The handle works on every replica.', openedSchema],
    others: { 422: '`invalid_user_token`, `unknown_entity` or `role_not_held`.' },
  })
  open(@Caller() identity: Identity, @ValidBody(openingBody) opening: Opening): Promise<OpenedConversation> {
    return this.opener.open(identity, opening);
  }

  @Post(':id/messages')
  @Granted(openGrant)
  @RouteConfig(imageBody)
  @Route({
    id: 'addMessages',
    summary: 'Record what the model is about to see, or has said',
    status: 201,
    answer: ['They count for every later proposal.', postedSchema],
    others: {
      ...notOwn,
      409: '`conversation_ended`.',
      413: '`message_too_large`, `image_too_large` or `conversation_full`. Nothing was added.',
      422: '`idempotency_key_reused`.',
    },
  })
  @ApiHeader({ name: 'Idempotency-Key', required: false, description: 'A repeated post adds nothing.' })
  async add(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @ValidBody(messagesBody) messages: PostedMessage[],
    @Req() { headers }: FastifyRequest,
  ): Promise<PostedMessages> {
    await this.recorder.workForUser(identity, id);
    return this.recorder.add(identity, id, messages, readIdempotencyKey(headers['idempotency-key']));
  }

  @Delete(':id')
  @Granted(openGrant)
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'closeConversation',
    summary: 'End a conversation, and erase its text',
    answer: ['Every replica refuses its handle within a second.', summarySchema],
    others: notOwn,
  })
  close(@Caller() identity: Identity, @Param('id') id: string): Promise<ConversationSummary> {
    return this.recorder.close(identity, id);
  }

  @Get()
  @Granted('audit.read')
  @Route({
    id: 'listConversations',
    summary: 'List conversations',
    answer: ['Newest first.', pageSchema(summarySchema)],
  })
  list(@ValidQuery(pageQuery) page: PageRequest): Promise<Page<ConversationSummary>> {
    return this.timelines.list(page);
  }

  @Get(':id')
  @Granted('audit.read')
  @Route({
    id: 'readConversation',
    summary: "Read a conversation's messages and decisions",
    answer: ['A page of its timeline, oldest first.', timelineSchema],
  })
  read(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @ValidQuery(pageQuery) page: PageRequest,
  ): Promise<ConversationTimeline> {
    return this.timelines.read(identity, id, page);
  }
}
