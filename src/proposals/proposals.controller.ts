import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { ApiBody, ApiHeader, ApiOkResponse, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../decision/actor.js';
import type { Outcome } from '../decision/decision.js';
import { readProposal } from '../decision/read-proposal.js';
import { maxBodyBytes } from '../http/limits.js';
import { Problem } from '../http/problem.js';
import { Authenticated, Caller } from '../identity/access.js';
import type { Json } from '../json/json.js';
import { readIdempotencyKey } from './idempotency-header.js';
import { PastDecisions } from './past-decisions.js';
import { presentDecision, type PresentedDecision } from './present-decision.js';
import { decisionSchema, proposalSchema } from './proposals.openapi.js';
import { ProposalsService } from './proposals.service.js';

const statusOf: Record<Outcome, number> = { allowed: 200, pending: 202, denied: 403 };

@ApiTags('proposals')
@Controller('v1/proposals')
export class ProposalsController {
  constructor(
    private readonly proposals: ProposalsService,
    private readonly past: PastDecisions,
  ) {}

  @Post()
  @Authenticated()
  @ApiOperation({ operationId: 'propose', summary: 'Decide a proposal, and write it if it is allowed' })
  @ApiHeader({ name: 'Idempotency-Key', required: false, description: 'Makes a retry safe for 24 hours.' })
  @ApiBody({ schema: proposalSchema })
  @ApiOkResponse({ description: 'Allowed, and durably written.', schema: decisionSchema })
  @ApiResponse({ status: 403, description: 'Denied, and logged.', schema: decisionSchema })
  async propose(
    @Caller() identity: Identity,
    @Req() { body, headers }: FastifyRequest<{ Body: Json | undefined }>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const proposal = readProposal(body);
    if ('refusal' in proposal) throw new Problem(400, 'invalid_proposal', proposal.refusal);
    const decision = await this.proposals.propose(identity, proposal, {
      headers,
      idempotencyKey: readIdempotencyKey(headers['idempotency-key']),
      sizeBytes: Number(headers['content-length'] ?? maxBodyBytes),
    });
    void reply.code(statusOf[decision.outcome]).send(decision);
  }

  @Get(':id')
  @Authenticated()
  @ApiOperation({ operationId: 'readDecision', summary: "A decision's present state" })
  @ApiOkResponse({ description: 'For its proposer and for auditors.', schema: decisionSchema })
  async read(@Caller() identity: Identity, @Param('id') id: string): Promise<PresentedDecision> {
    const receipt = await this.past.find(identity, id);
    if (!receipt) throw new Problem(404, 'not_found', 'There is no such decision that this token may see.');
    return presentDecision(receipt, identity);
  }
}
