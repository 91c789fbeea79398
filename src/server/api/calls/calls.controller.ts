import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import type { Identity } from '../../../core/decision/actor.js';
import { Caller, Granted } from '../../platform/http/access.js';
import { Route, ValidBody, ValidQuery } from '../../platform/http/route.js';
import { pageSchema, type Page } from '../../platform/page.js';
import { parseBody } from '../../platform/schema.js';
import type { CallStatus } from '../../../store/calls/call-rows.js';
import { callStatusSchema } from '../common.schemas.js';
import {
  callsQuery,
  type CallsQuery,
  resendBody,
  settlementBody,
  type Settlement,
  listedCallSchema,
  type ListedCall,
} from './calls.schemas.js';
import { CallsService } from './calls.service.js';

const notUnknown = {
  409: '`call_not_unknown`: it is queued, has ended, or has had other `attempts` than were given.',
};

@ApiTags('calls')
@Controller('v1/calls')
@Granted('calls.settle')
export class CallsController {
  constructor(private readonly calls: CallsService) {}

  @Get()
  @Route({
    id: 'listUnknownCalls',
    summary: 'The calls that a person may need to act on',
    answer: ['Oldest first.', pageSchema(listedCallSchema)],
  })
  list(@ValidQuery(callsQuery) query: CallsQuery): Promise<Page<ListedCall>> {
    return this.calls.list(query);
  }

  @Get(':id')
  @Route({
    id: 'readCall',
    summary: 'How a call stands, and what the other system answered',
    answer: ['Its state, with its result or last error.', callStatusSchema],
    others: { 404: '`not_found`' },
  })
  read(@Param('id') id: string): Promise<CallStatus> {
    return this.calls.read(id);
  }

  @Post(':id/settle')
  @Route({
    id: 'settleCall',
    summary: 'Say whether an unknown call happened',
    answer: ['Settled, and logged.', callStatusSchema],
    others: notUnknown,
  })
  settle(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @ValidBody(settlementBody, 'invalid_settlement') settlement: Settlement,
  ): Promise<CallStatus> {
    return this.calls.change(identity, id, { type: 'settle', ...settlement });
  }

  @Post(':id/resend')
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'resendCall',
    summary: 'Send an unknown call again',
    body: resendBody,
    answer: ['Queued, and logged.', callStatusSchema],
    others: notUnknown,
  })
  resend(@Caller() identity: Identity, @Param('id') id: string, @Body() body: unknown): Promise<CallStatus> {
    return this.calls.change(identity, id, { type: 'resend', ...parseBody(resendBody, body) });
  }

  @Post(':id/cancel')
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'cancelCall',
    summary: 'Keep a queued call from being sent',
    answer: [
      'Logged. It is now `failed`, or `unknown` if an earlier attempt may have happened.',
      callStatusSchema,
    ],
    others: { 409: '`call_not_waiting`: it is being sent, or is not queued.' },
  })
  cancel(@Caller() identity: Identity, @Param('id') id: string): Promise<CallStatus> {
    return this.calls.change(identity, id, { type: 'cancel' });
  }

  @Post(':id/give-back')
  @RouteConfig({ optionalBody: true })
  @Route({
    id: 'giveBackDraws',
    summary: "Give back what a failed call's proposal drew",
    answer: ['Given back, and logged.', callStatusSchema],
    others: {
      409: '`nothing_to_give_back`: it has not failed, another of the calls is open, or no draw is left.',
    },
  })
  giveBack(@Caller() identity: Identity, @Param('id') id: string): Promise<CallStatus> {
    return this.calls.change(identity, id, { type: 'give_back' });
  }
}
