import { Controller, Get, Param, Post } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiParam, ApiTags } from '@nestjs/swagger';
import type { Identity } from '../../../core/decision/actor.js';
import { Caller, Granted } from '../../platform/http/access.js';
import { Route, ValidBody, ValidQuery } from '../../platform/http/route.js';
import { pageQuery, pageSchema, type Page, type PageRequest } from '../../platform/page.js';
import { noQuery } from '../common.schemas.js';
import { ContractHistory } from './contract-history.js';
import {
  maxPublishBodyBytes,
  publishBody,
  type PublishRequest,
  publicationSchema,
  type Publication,
  historyItemSchema,
  type HistoryItem,
  contractVersionSchema,
  type ContractVersion,
} from './contracts.schemas.js';
import { Publisher, publishGrant } from './publisher.js';

@ApiTags('contracts')
@Controller('v1/contracts')
export class ContractsController {
  constructor(
    private readonly history: ContractHistory,
    private readonly publisher: Publisher,
  ) {}

  @Get()
  @Granted(publishGrant, 'audit.read')
  @Route({
    id: 'listContracts',
    summary: 'List when each contract was activated',
    answer: ['Activations, newest first.', pageSchema(historyItemSchema)],
  })
  list(@ValidQuery(pageQuery) page: PageRequest): Promise<Page<HistoryItem>> {
    return this.history.list(page);
  }

  @Get(':id')
  @Granted(publishGrant, 'audit.read')
  @Route({
    id: 'readContract',
    summary: "Read a contract's files",
    answer: ['The version and its files.', contractVersionSchema],
    others: { 404: '`not_found`' },
  })
  @ApiParam({ name: 'id', description: 'A contract id, or `active`.' })
  read(@Param('id') id: string): Promise<ContractVersion> {
    return this.history.read(id);
  }

  @Post()
  @Granted(publishGrant)
  @RouteConfig({ largeBody: { maxBytes: maxPublishBodyBytes, grant: publishGrant } })
  @Route({
    id: 'publishContract',
    summary: 'Activate a contract on every replica',
    answer: ['The contract is active on every replica, or in a dry run, would be.', publicationSchema],
    others: {
      409: '`records_do_not_fit`, with `examples`; `history_would_restart`, with `restarts`; `would_lock_out`; or `contract_changed`.',
      422: '`invalid_contract`, with `diagnostics`.',
    },
  })
  publish(
    @Caller() caller: Identity,
    @ValidQuery(noQuery) _query: unknown,
    @ValidBody(publishBody, 'invalid_request') request: PublishRequest,
  ): Promise<Publication> {
    return this.publisher.publish(caller, request);
  }
}
