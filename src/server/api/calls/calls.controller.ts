import { Body, Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiOkResponse, ApiOperation, ApiQuery, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { Identity } from '../../../core/decision/actor.js';
import { readPage, type Page } from '../../platform/page.js';
import { Caller, Granted } from '../../platform/http/access.js';
import { isJsonObject, type Json } from '../../../core/values/json.js';
import { callStatusSchema } from '../proposals/proposals.openapi.js';
import type { CallStatus } from '../../../store/calls/call-rows.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { listedCallsSchema, settlementSchema } from './calls.openapi.js';
import { CallsService } from './calls.service.js';
import { listedStates, type ListedCall } from './present-call.js';

const notUnknown = { status: 409, description: '`call_not_unknown`: it is queued, or has ended.' };

@ApiTags('calls')
@Controller('v1/calls')
@Granted('calls.settle')
export class CallsController {
  constructor(private readonly calls: CallsService) {}

  @Get()
  @ApiOperation({ operationId: 'listUnknownCalls', summary: 'The calls that a person may need to act on' })
  @ApiQuery({
    name: 'state',
    required: false,
    enum: listedStates,
    description: 'Default `unknown`. `failed` lists only those whose draws have not been given back.',
  })
  @ApiOkResponse({ description: 'Oldest first.', schema: listedCallsSchema })
  list(@Query() query: object): Promise<Page<ListedCall>> {
    return this.calls.list(readPage(query, ['state']));
  }

  @Post(':id/settle')
  @HttpCode(200)
  @ApiOperation({ operationId: 'settleCall', summary: 'Say whether an unknown call happened' })
  @ApiBody({ schema: settlementSchema })
  @ApiOkResponse({ description: 'Settled, and logged.', schema: callStatusSchema })
  @ApiResponse(notUnknown)
  settle(@Caller() identity: Identity, @Param('id') id: string, @Body() body: unknown): Promise<CallStatus> {
    return this.calls.change(identity, id, {
      type: 'settle',
      state: readSettlement(body as Json | undefined),
    });
  }

  @Post(':id/resend')
  @HttpCode(200)
  @RouteConfig({ optionalBody: true })
  @ApiOperation({ operationId: 'resendCall', summary: 'Send an unknown call again' })
  @ApiOkResponse({ description: 'Queued, and logged.', schema: callStatusSchema })
  @ApiResponse(notUnknown)
  resend(@Caller() identity: Identity, @Param('id') id: string): Promise<CallStatus> {
    return this.calls.change(identity, id, { type: 'resend' });
  }

  @Post(':id/cancel')
  @HttpCode(200)
  @RouteConfig({ optionalBody: true })
  @ApiOperation({ operationId: 'cancelCall', summary: 'Keep a queued call from being sent' })
  @ApiOkResponse({
    description: 'Logged. It is now `failed`, or `unknown` if an earlier attempt may have happened.',
    schema: callStatusSchema,
  })
  @ApiResponse({ status: 409, description: '`call_not_waiting`: it is being sent, or is not queued.' })
  cancel(@Caller() identity: Identity, @Param('id') id: string): Promise<CallStatus> {
    return this.calls.change(identity, id, { type: 'cancel' });
  }

  @Post(':id/give-back')
  @HttpCode(200)
  @RouteConfig({ optionalBody: true })
  @ApiOperation({ operationId: 'giveBackDraws', summary: "Give back what a failed call's proposal drew" })
  @ApiOkResponse({ description: 'Given back, and logged.', schema: callStatusSchema })
  @ApiResponse({
    status: 409,
    description:
      '`nothing_to_give_back`: it has not failed, another of the calls is open, or no draw is left.',
  })
  giveBack(@Caller() identity: Identity, @Param('id') id: string): Promise<CallStatus> {
    return this.calls.change(identity, id, { type: 'give_back' });
  }
}

function readSettlement(body: Json | undefined): 'succeeded' | 'failed' {
  const state = isJsonObject(body) && Object.keys(body).length === 1 ? body.state : undefined;
  if (state === 'succeeded' || state === 'failed') return state;
  throw new ServiceError('invalid_settlement', 'Send {"state":"succeeded"} or {"state":"failed"}.');
}
