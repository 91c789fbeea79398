import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import type { Identity } from '../../../core/decision/actor.js';
import type { PresentedRecord } from '../../../core/decision/present.js';
import type { Page } from '../../platform/page.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { RecordReader } from './record-reader.js';
import { ApiRecord, ApiRecordPage } from './records.openapi.js';

@ApiTags('records')
@Controller('v1/records')
export class RecordsController {
  constructor(private readonly records: RecordReader) {}

  @Get(':entity')
  @Authenticated()
  @ApiOperation({ operationId: 'listRecords', summary: 'List the records that this token may read' })
  @ApiRecordPage()
  list(
    @Caller() identity: Identity,
    @Param('entity') entity: string,
    @Query() query: object,
  ): Promise<Page<PresentedRecord>> {
    return this.records.list(identity, entity, query);
  }

  @Get(':entity/:id')
  @Authenticated()
  @ApiOperation({ operationId: 'getRecord', summary: 'Read one record' })
  @ApiRecord()
  get(
    @Caller() identity: Identity,
    @Param('entity') entity: string,
    @Param('id') id: string,
  ): Promise<PresentedRecord> {
    return this.records.get(identity, entity, id);
  }
}
