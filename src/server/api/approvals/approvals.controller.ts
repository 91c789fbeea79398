import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { Route, ValidQuery } from '../../platform/http/route.js';
import { pageSchema, type Page } from '../../platform/page.js';
import { parseBody } from '../../platform/schema.js';
import { sendDecision } from '../proposals/proposals.controller.js';
import { decisionSchema } from '../proposals/proposals.schemas.js';
import { ProposalsService } from '../proposals/proposals.service.js';
import {
  inboxQuery,
  type InboxQuery,
  approvalBody,
  rejectionBody,
  approvalRequestSchema,
  type ApprovalRequest,
  passagesSchema,
  type ShownPassage,
} from './approvals.schemas.js';
import { Inbox } from './inbox.js';
import { Passages } from './passages.js';

const answer = ['The proposal is allowed, and durably written.', decisionSchema] as const;
const others = {
  202: ['It awaits a further approval.', decisionSchema],
  403: ['It is denied; or, under a new id, this token may not review it.', decisionSchema],
} as const;

@ApiTags('approvals')
@Controller('v1')
@Authenticated()
export class ApprovalsController {
  constructor(
    private readonly inbox: Inbox,
    private readonly passages: Passages,
    private readonly proposals: ProposalsService,
  ) {}

  @Get('approvals')
  @Route({
    id: 'listApprovals',
    summary: 'The held proposals that this person may approve',
    answer: ['Oldest first, unmasked and after binding.', pageSchema(approvalRequestSchema)],
    others: { 403: '`forbidden`: it is not a human token.' },
  })
  list(
    @Caller() identity: Identity,
    @ValidQuery(inboxQuery) query: InboxQuery,
  ): Promise<Page<ApprovalRequest>> {
    return this.inbox.list(identity, query);
  }

  @Get('approvals/:id/passages')
  @Route({
    id: 'listPassages',
    summary: "The messages that a held proposal's untrusted values came from, and those that were flagged",
    answer: ['Oldest first, up to the proposal.', passagesSchema],
    others: { 403: '`forbidden`: it is not a human token.', 404: '`not_found`: it is not in this inbox.' },
  })
  async listPassages(
    @Caller() identity: Identity,
    @Param('id') id: string,
  ): Promise<{ items: ShownPassage[] }> {
    return { items: await this.passages.of(identity, id) };
  }

  @Post('proposals/:id/approve')
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'approve',
    summary: 'Approve a held proposal, which is then decided again',
    answer,
    others: { ...others, 409: '`call_under_way`: an earlier call may outdate its facts. It stays held.' },
  })
  async approve(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @Req() { body, headers }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    parseBody(approvalBody, body);
    sendDecision(reply, await this.proposals.review(identity, { id, verdict: 'approve' }, headers));
  }

  @Post('proposals/:id/reject')
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'reject',
    summary: 'Reject a held proposal, which denies it',
    body: rejectionBody,
    answer,
    others,
  })
  async reject(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @Req() { body, headers }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const reason = parseBody(rejectionBody, body)?.reason ?? undefined;
    sendDecision(reply, await this.proposals.review(identity, { id, verdict: 'reject', reason }, headers));
  }
}
