import { Body, Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiOkResponse, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { Identity } from '../decision/actor.js';
import { readPage, type Page } from '../http/page.js';
import { Problem } from '../http/problem.js';
import { Caller, Granted } from '../identity/access.js';
import { isJsonObject, type Json } from '../json/json.js';
import { callStatusSchema } from '../proposals/proposals.openapi.js';
import type { CallStatus } from '../store/call-rows.js';
import { settlementSchema, unknownCallsSchema } from './calls.openapi.js';
import { CallsService } from './calls.service.js';
import type { UnknownCall } from './present-call.js';

const notUnknown = { status: 409, description: '`call_not_unknown`: it is queued, or has ended.' };

@ApiTags('calls')
@Controller('v1/calls')
@Granted('calls.settle')
export class CallsController {
  constructor(private readonly calls: CallsService) {}

  @Get()
  @ApiOperation({ operationId: 'listUnknownCalls', summary: 'The calls that may or may not have happened' })
  @ApiOkResponse({ description: 'Oldest first.', schema: unknownCallsSchema })
  list(@Query() query: object): Promise<Page<UnknownCall>> {
    return this.calls.listUnknown(readPage(query, []));
  }

  @Post(':id/settle')
  @HttpCode(200)
  @ApiOperation({ operationId: 'settleCall', summary: 'Say whether an unknown call happened' })
  @ApiBody({ schema: settlementSchema })
  @ApiOkResponse({ description: 'Settled, and logged.', schema: callStatusSchema })
  @ApiResponse(notUnknown)
  settle(@Caller() identity: Identity, @Param('id') id: string, @Body() body: unknown): Promise<CallStatus> {
    return this.calls.settle(identity, id, readSettlement(body as Json | undefined));
  }

  @Post(':id/resend')
  @HttpCode(200)
  @RouteConfig({ optionalBody: true })
  @ApiOperation({ operationId: 'resendCall', summary: 'Send an unknown call again' })
  @ApiOkResponse({ description: 'Queued, and logged.', schema: callStatusSchema })
  @ApiResponse(notUnknown)
  resend(@Caller() identity: Identity, @Param('id') id: string): Promise<CallStatus> {
    return this.calls.settle(identity, id, 'queued');
  }
}

function readSettlement(body: Json | undefined): 'succeeded' | 'failed' {
  const state = isJsonObject(body) && Object.keys(body).length === 1 ? body.state : undefined;
  if (state === 'succeeded' || state === 'failed') return state;
  throw new Problem(400, 'invalid_settlement', 'Send {"state":"succeeded"} or {"state":"failed"}.');
}
