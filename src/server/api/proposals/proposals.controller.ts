import { Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import {
  ApiBody,
  ApiHeader,
  ApiOkResponse,
  ApiOperation,
  ApiQuery,
  ApiResponse,
  ApiTags,
} from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { readProposal } from '../../../core/decision/read-proposal.js';
import { maxBodyBytes } from '../../platform/limits.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import type { Json } from '../../../core/values/json.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { readIdempotencyKey } from './idempotency-header.js';
import { sendDecision, type PresentedDecision } from './present-decision.js';
import { decisionSchema, proposalSchema } from './proposals.openapi.js';
import { ProposalsService } from './proposals.service.js';
import { maxWaitSeconds, readWaitMs } from './wait-query.js';

@ApiTags('proposals')
@Controller('v1/proposals')
export class ProposalsController {
  constructor(private readonly proposals: ProposalsService) {}

  @Post()
  @Authenticated()
  @ApiOperation({ operationId: 'propose', summary: 'Decide a proposal, and write it if it is allowed' })
  @ApiHeader({ name: 'Idempotency-Key', required: false, description: 'Makes a retry safe for 24 hours.' })
  @ApiBody({ schema: proposalSchema })
  @ApiOkResponse({ description: 'Allowed, and durably written.', schema: decisionSchema })
  @ApiResponse({ status: 202, description: 'Held for approval.', schema: decisionSchema })
  @ApiResponse({ status: 403, description: 'Denied, and logged.', schema: decisionSchema })
  async propose(
    @Caller() identity: Identity,
    @Req() { body, headers }: FastifyRequest<{ Body: Json | undefined }>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const proposal = readProposal(body);
    if ('refusal' in proposal) throw new ServiceError('invalid_proposal', proposal.refusal);
    const decision = await this.proposals.propose(identity, proposal, {
      headers,
      idempotencyKey: readIdempotencyKey(headers['idempotency-key']),
      sizeBytes: Number(headers['content-length'] ?? maxBodyBytes),
    });
    sendDecision(reply, decision);
  }

  @Get(':id')
  @Authenticated()
  @ApiOperation({ operationId: 'readDecision', summary: "A decision's present state" })
  @ApiQuery({
    name: 'wait',
    required: false,
    description: 'Seconds to wait for a pending proposal, and for its queued calls, to end.',
    schema: { type: 'number', minimum: 0, maximum: maxWaitSeconds },
  })
  @ApiOkResponse({ description: 'For its proposer, its approvers and auditors.', schema: decisionSchema })
  read(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @Query() query: Record<string, unknown>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<PresentedDecision> {
    const gone = new AbortController();
    reply.raw.once('close', () => {
      gone.abort();
    });
    return this.proposals.read(identity, id, readWaitMs(query), gone.signal);
  }
}
