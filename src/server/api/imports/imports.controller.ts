import { Controller, Get, Param, Post, Req } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { Route } from '../../platform/http/route.js';
import { maxBodyBytes } from '../../platform/limits.js';
import { parseBody, parseQuery } from '../../platform/schema.js';
import { noQuery } from '../common.schemas.js';
import {
  importBody,
  importAnswerSchema,
  type ImportAnswer,
  layoutSchema,
  type PresentedLayout,
} from './imports.schemas.js';
import { ImportsService, requestWeight } from './imports.service.js';
import { presentLayout } from './layout.js';

const forbidden = {
  403: '`forbidden`: an agent token, or one that may neither create nor update such records.',
};

@ApiTags('imports')
@Controller('v1/imports')
@Authenticated()
export class ImportsController {
  constructor(private readonly imports: ImportsService) {}

  @Get(':entity')
  @Route({
    id: 'readImportLayout',
    summary: 'The fields that a row may have',
    answer: ['By name.', layoutSchema],
    others: forbidden,
  })
  async layout(@Caller() identity: Identity, @Param('entity') entity: string): Promise<PresentedLayout> {
    return presentLayout(await this.imports.importable(identity, entity));
  }

  /** The request is checked only once the caller is known to have the right to import. */
  @Post(':entity')
  @RouteConfig({ places: requestWeight })
  @Route({
    id: 'importRows',
    summary: 'Create or update records by their own ids',
    body: importBody,
    answer: ['Each row is decided by itself, in order.', importAnswerSchema],
    others: { ...forbidden, 409: '`rehearsal_ended`: the dry run must start again.' },
  })
  async import(
    @Caller() identity: Identity,
    @Param('entity') entity: string,
    @Req() { body, query, headers }: FastifyRequest,
  ): Promise<ImportAnswer> {
    await this.imports.importable(identity, entity);
    parseQuery(noQuery, query as object);
    const bodyBytes = Number(headers['content-length'] ?? maxBodyBytes);
    return this.imports.import(identity, entity, parseBody(importBody, body), headers, bodyBytes);
  }
}
