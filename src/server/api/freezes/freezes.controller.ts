import { Controller, Delete, Get, Param, Post, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { Authenticated, Caller, Granted } from '../../platform/http/access.js';
import { Route, ValidBody, ValidQuery } from '../../platform/http/route.js';
import { pageQuery, pageSchema, type Page, type PageRequest } from '../../platform/page.js';
import { freezeGrant } from '../../../core/decision/freeze.js';
import type { FreezeTarget } from '../../../core/decision/state/state.js';
import { sendDecision } from '../proposals/proposals.controller.js';
import { decisionSchema } from '../proposals/proposals.schemas.js';
import { freezeBody, freezeSchema, freezingSchema, type ListedFreeze } from './freezes.schemas.js';
import { FreezesService } from './freezes.service.js';

const others = { 403: [`Denied for want of \`${freezeGrant}\`, and logged.`, decisionSchema] } as const;

@ApiTags('freezes')
@Controller('v1/freezes')
export class FreezesController {
  constructor(private readonly freezes: FreezesService) {}

  @Get()
  @Granted(freezeGrant)
  @Route({
    id: 'listFreezes',
    summary: 'The freezes in force',
    answer: ['In id order.', pageSchema(freezeSchema)],
  })
  list(@ValidQuery(pageQuery) page: PageRequest): Promise<Page<ListedFreeze>> {
    return this.freezes.list(page);
  }

  @Post()
  @Authenticated()
  @Route({
    id: 'freeze',
    summary: 'Stop one agent, several or all',
    answer: ['Frozen on every replica.', freezingSchema],
    others,
  })
  async freeze(
    @Caller() identity: Identity,
    @ValidBody(freezeBody) target: FreezeTarget,
    @Req() { headers }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendDecision(reply, await this.freezes.freeze(identity, target, headers));
  }

  @Delete(':id')
  @Authenticated()
  @RouteConfig({ optionalBody: true })
  @Route({ id: 'liftFreeze', summary: 'Lift a freeze', answer: ['Lifted.', decisionSchema], others })
  async lift(
    @Caller() identity: Identity,
    @Param('id') id: string,
    @Req() { headers }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendDecision(reply, await this.freezes.lift(identity, id, headers));
  }
}
