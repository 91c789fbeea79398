import { Controller, Delete, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiOkResponse, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { freezeGrant } from '../../../core/decision/freeze.js';
import { readPage, type Page } from '../../platform/page.js';
import { Authenticated, Caller, Granted } from '../../platform/http/access.js';
import type { Json } from '../../../core/values/json.js';
import { sendDecision } from '../proposals/present-decision.js';
import { decisionSchema } from '../proposals/proposals.openapi.js';
import { freezePageSchema, freezeTargetSchema } from './freezes.openapi.js';
import { FreezesService, type ListedFreeze } from './freezes.service.js';
import { readFreezeTarget } from './read-target.js';

const refused = {
  status: 403,
  description: `Denied for want of \`${freezeGrant}\`, and logged.`,
  schema: decisionSchema,
};

@ApiTags('freezes')
@Controller('v1/freezes')
export class FreezesController {
  constructor(private readonly freezes: FreezesService) {}

  @Get()
  @Granted(freezeGrant)
  @ApiOperation({ operationId: 'listFreezes', summary: 'The freezes in force' })
  @ApiOkResponse({ description: 'In id order.', schema: freezePageSchema })
  list(@Query() query: object): Promise<Page<ListedFreeze>> {
    return this.freezes.list(readPage(query, []));
  }

  @Post()
  @Authenticated()
  @ApiOperation({ operationId: 'freeze', summary: 'Stop one agent, several or all' })
  @ApiBody({ schema: freezeTargetSchema })
  @ApiOkResponse({ description: 'Frozen on every replica.', schema: decisionSchema })
  @ApiResponse(refused)
  async freeze(
    @Caller() identity: Identity,
    @Req() { body, headers }: FastifyRequest<{ Body: Json | undefined }>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendDecision(reply, await this.freezes.freeze(identity, readFreezeTarget(body), headers));
  }

  @Delete(':id')
  @Authenticated()
  @RouteConfig({ optionalBody: true })
  @ApiOperation({ operationId: 'liftFreeze', summary: 'Lift a freeze' })
  @ApiOkResponse({ description: 'Lifted.', schema: decisionSchema })
  @ApiResponse(refused)
  async lift(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @Req() { headers }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendDecision(reply, await this.freezes.lift(identity, id, headers));
  }
}
