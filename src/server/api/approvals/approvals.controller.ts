import { applyDecorators, Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiOkResponse, ApiOperation, ApiQuery, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { readPage, type Page } from '../../platform/page.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { isJsonObject, type Json } from '../../../core/values/json.js';
import { sendDecision } from '../proposals/present-decision.js';
import { decisionSchema } from '../proposals/proposals.openapi.js';
import { ProposalsService } from '../proposals/proposals.service.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { ApprovalRequest } from './approval-request.js';
import { inboxSchema, maxReasonCharacters, rejectionSchema } from './approvals.openapi.js';
import { Inbox } from './inbox.js';

type ReviewRequest = FastifyRequest<{ Body: Json | undefined }>;

@ApiTags('approvals')
@Controller('v1')
@Authenticated()
export class ApprovalsController {
  constructor(
    private readonly inbox: Inbox,
    private readonly proposals: ProposalsService,
  ) {}

  @Get('approvals')
  @ApiOperation({ operationId: 'listApprovals', summary: 'The held proposals that this person may approve' })
  @ApiQuery({ name: 'id', required: false, description: 'Only this proposal.', schema: { type: 'string' } })
  @ApiOkResponse({ description: 'Oldest first, unmasked and after binding.', schema: inboxSchema })
  @ApiResponse({ status: 403, description: '`forbidden`: it is not a human token.' })
  list(@Caller() identity: Identity, @Query() query: object): Promise<Page<ApprovalRequest>> {
    return this.inbox.list(identity, readPage(query, ['id']));
  }

  @Post('proposals/:id/approve')
  @ApiOperation({ operationId: 'approve', summary: 'Approve a held proposal, which is then decided again' })
  @ApiResponse({
    status: 409,
    description: '`call_under_way`: an earlier call may outdate its facts. It stays held.',
  })
  @Review()
  async approve(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @Req() { body, headers }: ReviewRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    refuseArguments(body);
    sendDecision(reply, await this.proposals.review(identity, { id, verdict: 'approve' }, headers));
  }

  @Post('proposals/:id/reject')
  @ApiOperation({ operationId: 'reject', summary: 'Reject a held proposal, which denies it' })
  @ApiBody({ required: false, schema: rejectionSchema })
  @Review()
  async reject(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @Req() { body, headers }: ReviewRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const reason = readReason(body);
    sendDecision(reply, await this.proposals.review(identity, { id, verdict: 'reject', reason }, headers));
  }
}

function Review(): MethodDecorator {
  return applyDecorators(
    RouteConfig({ optionalBody: true }),
    ApiOkResponse({ description: 'The proposal is allowed, and durably written.', schema: decisionSchema }),
    ApiResponse({ status: 202, description: 'It awaits a further approval.', schema: decisionSchema }),
    ApiResponse({
      status: 403,
      description: 'It is denied; or, under a new id, this token may not review it.',
      schema: decisionSchema,
    }),
  );
}

function readReason(body: Json | undefined = {}): string | undefined {
  const { reason = null, ...others } = isJsonObject(body) ? body : { body };
  if (Object.keys(others).length > 0 || (reason !== null && typeof reason !== 'string'))
    throw new ServiceError('invalid_body', 'Send no body, or { "reason": "…" } and nothing beside it.');
  const text = reason?.trim() ?? '';
  if (Array.from(text.slice(0, 2 * maxReasonCharacters + 1)).length > maxReasonCharacters)
    throw new ServiceError('invalid_body', `"reason" can have at most ${maxReasonCharacters} characters.`);
  return text === '' ? undefined : text;
}

/** Ignoring them would let an approver believe that they had amended the proposal. */
function refuseArguments(body: Json | undefined): void {
  if (body === undefined || (isJsonObject(body) && Object.keys(body).length === 0)) return;
  throw new ServiceError(
    'invalid_body',
    'Send no body, or {}: a proposal is reviewed exactly as it was held.',
  );
}
