import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { ApiHeader, ApiQuery, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type Identity, actorOf } from '../../../core/decision/actor.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { Route, ValidQuery } from '../../platform/http/route.js';
import { Cursors, pageSchema, type Page, type PageRequest } from '../../platform/page.js';
import { readProposal } from '../../../core/decision/read-proposal.js';
import type { Json } from '../../../core/values/json.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import type { Outcome } from '../../../core/decision/decision.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { maxBodyBytes } from '../../platform/limits.js';
import { parseQuery } from '../../platform/schema.js';
import { readIdempotencyKey } from '../idempotency-key.js';
import { offeredActions } from './offered-actions.js';
import {
  maxWaitSeconds,
  proposalSchema,
  waitQuery,
  type WaitQuery,
  decisionSchema,
  type PresentedDecision,
  actionsQuery,
  offeredActionSchema,
  type OfferedAction,
} from './proposals.schemas.js';
import { ProposalsService, type Patience } from './proposals.service.js';

const statusByOutcome: Record<Outcome, number> = { allowed: 200, pending: 202, denied: 403 };

export function sendDecision(reply: FastifyReply, decision: PresentedDecision): void {
  void reply.code(statusByOutcome[decision.outcome]).send(decision);
}

function patienceOf(wait: string, reply: FastifyReply): Patience {
  return {
    untilMs: performance.now() + parseQuery(waitQuery, { wait }).wait * 1000,
    gone: whenClosed(reply),
  };
}

function whenClosed({ raw }: FastifyReply): AbortController {
  const gone = new AbortController();
  raw.once('close', () => {
    // An abort makes an exception with a stack, which an answer that was sent has no use for.
    if (!raw.writableEnded) gone.abort();
  });
  return gone;
}

@ApiTags('proposals')
@Controller('v1')
@Authenticated()
export class ProposalsController {
  constructor(
    private readonly proposals: ProposalsService,
    private readonly contracts: ContractStore,
    private readonly cursors: Cursors,
  ) {}

  @Post('proposals')
  @Route({
    id: 'propose',
    summary: 'Decide a proposal, and write it if it is allowed',
    body: proposalSchema,
    answer: ['Allowed, and durably written.', decisionSchema],
    others: { 202: ['Held for approval.', decisionSchema], 403: ['Denied, and logged.', decisionSchema] },
  })
  @ApiHeader({ name: 'Idempotency-Key', required: false, description: 'Makes a retry safe for 24 hours.' })
  @ApiQuery({
    name: 'wait',
    required: false,
    schema: { type: 'number', minimum: 0, maximum: maxWaitSeconds, default: 0 },
    description:
      'Seconds to wait for the calls of an allowed proposal, so that the answer holds their results.',
  })
  async propose(
    @Caller() identity: Identity,
    @Req()
    { body, headers, query }: FastifyRequest<{ Body: Json | undefined; Querystring: { wait?: string } }>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const proposal = readProposal(body);
    if ('refusal' in proposal) throw new ServiceError('invalid_proposal', proposal.refusal);
    const decision = await this.proposals.propose(identity, proposal, {
      headers,
      idempotencyKey: readIdempotencyKey(headers['idempotency-key']),
      sizeBytes: Number(headers['content-length'] ?? maxBodyBytes),
      patience: query.wait === undefined ? undefined : patienceOf(query.wait, reply),
    });
    sendDecision(reply, decision);
  }

  @Get('proposals/:id')
  @Route({
    id: 'readDecision',
    summary: "A decision's present state",
    answer: ['For its proposer, its approvers and auditors.', decisionSchema],
  })
  read(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @ValidQuery(waitQuery) { wait }: WaitQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<PresentedDecision> {
    return this.proposals.read(identity, id, wait * 1000, whenClosed(reply).signal);
  }

  @Get('actions')
  @Route({
    id: 'listActions',
    summary: 'What this token may propose',
    answer: ['By name. Bound fields are left out of the schemas.', pageSchema(offeredActionSchema)],
  })
  async actions(
    @Caller() identity: Identity,
    @ValidQuery(actionsQuery) { limit, cursor }: PageRequest,
  ): Promise<Page<OfferedAction>> {
    const contract = await this.contracts.active();
    const offered = offeredActions(contract, actorOf(contract, identity));
    const after = this.cursors.read(cursor)?.[0] ?? '';
    const rest = offered.filter(({ action }) => action > after);
    return this.cursors.pageOf(rest, limit, ({ action }) => [action]);
  }
}
