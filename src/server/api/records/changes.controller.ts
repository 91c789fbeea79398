import { Controller, Get, Query } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import type { Identity } from '../../../core/decision/actor.js';
import type { Page } from '../../platform/page.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { ChangeFeed, type Change } from './change-feed.js';
import { ApiChangePage } from './records.openapi.js';

@ApiTags('records')
@Controller('v1/changes')
export class ChangesController {
  constructor(private readonly changes: ChangeFeed) {}

  @Get()
  @Authenticated()
  @ApiOperation({ operationId: 'listChanges', summary: 'List the committed writes that this token may read' })
  @ApiChangePage()
  list(@Caller() identity: Identity, @Query() query: object): Promise<Page<Change>> {
    return this.changes.list(identity, query);
  }
}
