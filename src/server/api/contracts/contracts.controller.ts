import { Body, Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import type { Identity } from '../../../core/decision/actor.js';
import { readPage, type Page } from '../../platform/page.js';
import { Caller, Granted } from '../../platform/http/access.js';
import type { Json } from '../../../core/values/json.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { ContractHistory, type ContractVersion, type HistoryItem } from './contract-history.js';
import { ApiContractHistory, ApiContractVersion, ApiPublish } from './contracts.openapi.js';
import { maxPublishBodyBytes, readPublishRequest } from './publish-request.js';
import { Publisher, publishGrant, type Publication } from './publisher.js';

@ApiTags('contracts')
@Controller('v1/contracts')
export class ContractsController {
  constructor(
    private readonly history: ContractHistory,
    private readonly publisher: Publisher,
  ) {}

  @Get()
  @Granted(publishGrant, 'audit.read')
  @ApiOperation({ operationId: 'listContracts', summary: 'List when each contract was activated' })
  @ApiContractHistory()
  list(@Query() query: object): Promise<Page<HistoryItem>> {
    return this.history.list(readPage(query, []));
  }

  @Get(':id')
  @Granted(publishGrant, 'audit.read')
  @ApiOperation({ operationId: 'readContract', summary: "Read a contract's files" })
  @ApiContractVersion()
  read(@Param('id') id: string): Promise<ContractVersion> {
    return this.history.read(id);
  }

  @Post()
  @HttpCode(200)
  @Granted(publishGrant)
  @RouteConfig({ largeBody: { maxBytes: maxPublishBodyBytes, grant: publishGrant } })
  @ApiOperation({ operationId: 'publishContract', summary: 'Activate a contract on every replica' })
  @ApiPublish()
  publish(
    @Caller() caller: Identity,
    @Query() query: object,
    @Body() body: Json | undefined,
  ): Promise<Publication> {
    // Ignoring `?dry_run=true` would publish for real.
    if (Object.keys(query).length > 0)
      throw new ServiceError('invalid_query', 'This route takes no query parameters.');
    return this.publisher.publish(caller, readPublishRequest(body));
  }
}
