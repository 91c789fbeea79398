import { Controller, Get, Post, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { freezeGrant } from '../../../core/decision/freeze.js';
import { undoGrant } from '../../../core/decision/undo/undo.js';
import { Caller, Granted } from '../../platform/http/access.js';
import { Route, ValidBody, ValidQuery } from '../../platform/http/route.js';
import { pageSchema, type Page } from '../../platform/page.js';
import { parseQuery } from '../../platform/schema.js';
import { noQuery } from '../common.schemas.js';
import { ActivityReader } from './activity-reader.js';
import {
  activityQuery,
  activitySchema,
  agentsQuery,
  seenAgentSchema,
  totalsQuery,
  totalsSchema,
  undoAnswerSchema,
  undoBody,
  type ActivityItem,
  type ActivityQuery,
  type ActivityTotals,
  type AgentsQuery,
  type SeenAgent,
  type TotalsQuery,
  type UndoAnswer,
  type UndoBody,
} from './activity.schemas.js';
import { UndoService } from './undo.service.js';

@ApiTags('activity')
@Controller('v1')
export class ActivityController {
  constructor(
    private readonly activity: ActivityReader,
    private readonly undos: UndoService,
  ) {}

  @Get('agents')
  @Granted('audit.read', freezeGrant, undoGrant)
  @Route({
    id: 'listAgents',
    summary: 'The agents that have proposed, each with its user',
    answer: ['The most recently active first.', pageSchema(seenAgentSchema)],
  })
  agents(@ValidQuery(agentsQuery) query: AgentsQuery): Promise<Page<SeenAgent>> {
    return this.activity.agents(query);
  }

  @Get('activity')
  @Granted('audit.read', undoGrant)
  @Route({
    id: 'listActivity',
    summary: 'Every decision of an agent, a user or a span',
    answer: ['Newest first. A page may be short and yet not the last.', pageSchema(activitySchema)],
  })
  list(
    @Caller() identity: Identity,
    @ValidQuery(activityQuery) query: ActivityQuery,
  ): Promise<Page<ActivityItem>> {
    return this.activity.list(identity, query);
  }

  @Get('activity/totals')
  @Granted('audit.read', undoGrant)
  @Route({
    id: 'sumActivity',
    summary: 'How many decisions those are, and the money that they moved',
    answer: ['Dry runs are left out.', totalsSchema],
  })
  totals(
    @Caller() identity: Identity,
    @ValidQuery(totalsQuery) query: TotalsQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<ActivityTotals> {
    return this.activity.totals(identity, query, () => reply.raw.destroyed);
  }

  @Post('undo')
  @Granted(undoGrant)
  @Route({
    id: 'undo',
    summary: "Take back an agent's decisions, newest first",
    description: 'It stops if its caller goes away. It is safe to send it again.',
    answer: ['Each decision is undone whole, or is listed in `conflicts`.', undoAnswerSchema],
    others: {
      404: '`not_found`: the log has no such decision.',
      409: '`rehearsal_ended`: the dry run must start again.',
    },
  })
  undo(
    @Caller() identity: Identity,
    @ValidBody(undoBody) body: UndoBody,
    @Req() { headers, query }: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<UndoAnswer> {
    parseQuery(noQuery, query as object);
    return this.undos.undo(identity, body, headers, () => reply.raw.destroyed);
  }
}
