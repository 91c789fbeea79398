import { Controller, Get, HttpCode, Param, Post, Query, Req } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBody, ApiOkResponse, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { maxBodyBytes } from '../../platform/limits.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import type { Json } from '../../../core/values/json.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { readImportBody } from './import-body.js';
import { importSchema, layoutSchema, resultsSchema } from './imports.openapi.js';
import { ImportsService, requestWeight, type ImportAnswer } from './imports.service.js';
import { presentLayout } from './layout.js';

const forbidden = {
  status: 403,
  description: '`forbidden`: an agent token, or one that may neither create nor update such records.',
};

@ApiTags('imports')
@Controller('v1/imports')
export class ImportsController {
  constructor(private readonly imports: ImportsService) {}

  @Get(':entity')
  @Authenticated()
  @ApiOperation({ operationId: 'readImportLayout', summary: 'The fields that a row may have' })
  @ApiOkResponse({ description: 'By name.', schema: layoutSchema })
  @ApiResponse(forbidden)
  async layout(@Caller() identity: Identity, @Param('entity') entity: string): Promise<object> {
    return presentLayout(await this.imports.importable(identity, entity));
  }

  @Post(':entity')
  @HttpCode(200)
  @RouteConfig({ places: requestWeight })
  @Authenticated()
  @ApiOperation({ operationId: 'importRows', summary: 'Create or update records by their own ids' })
  @ApiBody({ schema: importSchema })
  @ApiOkResponse({ description: 'Each row is decided by itself, in order.', schema: resultsSchema })
  @ApiResponse({ status: 409, description: '`rehearsal_ended`: the dry run must start again.' })
  @ApiResponse(forbidden)
  async import(
    @Caller() identity: Identity,
    @Param('entity') entity: string,
    @Query() query: object,
    @Req() { body, headers }: FastifyRequest<{ Body: Json | undefined }>,
  ): Promise<ImportAnswer> {
    await this.imports.importable(identity, entity);
    // Ignoring `?dry_run=true` would write for real.
    if (Object.keys(query).length > 0)
      throw new ServiceError('invalid_query', 'This route takes no query parameters.');
    const bodyBytes = Number(headers['content-length'] ?? maxBodyBytes);
    return this.imports.import(identity, readImportBody(entity, body), headers, bodyBytes);
  }
}
