import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiQuery, ApiTags } from '@nestjs/swagger';
import type { Identity } from '../../../core/decision/actor.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { Route, ValidQuery } from '../../platform/http/route.js';
import { pageQuery, pageSchema, type Page } from '../../platform/page.js';
import type { PresentedRecord } from '../../../core/decision/present.js';
import { ChangeFeed } from './change-feed.js';
import { RecordReader } from './record-reader.js';
import {
  recordSchema,
  changesQuery,
  type ChangesQuery,
  changeSchema,
  type Change,
} from './records.schemas.js';

const others = {
  400: '`invalid_query` or `invalid_cursor`.',
  403: '`forbidden`: the token may read no entity of that name.',
};

@ApiTags('records')
@Controller('v1')
@Authenticated()
export class RecordsController {
  constructor(
    private readonly records: RecordReader,
    private readonly changes: ChangeFeed,
  ) {}

  /** Its filters are the entity's fields, so the reader checks the query. */
  @Get('records/:entity')
  @Route({
    id: 'listRecords',
    summary: 'List the records that this token may read',
    answer: ['Records in id order.', pageSchema(recordSchema)],
    others,
  })
  @ApiQuery({
    name: 'filters',
    required: false,
    style: 'form',
    explode: true,
    description:
      '`field=value` for `id` or any field. A field named `limit` or `cursor` takes the prefix `data.`.',
    schema: { type: 'object', additionalProperties: { type: 'string' } },
  })
  list(
    @Caller() identity: Identity,
    @Param('entity') entity: string,
    @Query({ schema: pageQuery }) query: object,
  ): Promise<Page<PresentedRecord>> {
    return this.records.list(identity, entity, query);
  }

  @Get('records/:entity/:id')
  @Route({
    id: 'getRecord',
    summary: 'Read one record',
    answer: ['The record.', recordSchema],
    others: { 404: '`not_found`: it does not exist, or the token may not read it.' },
  })
  get(
    @Caller() identity: Identity,
    @Param('entity') entity: string,
    @Param('id') id: string,
  ): Promise<PresentedRecord> {
    return this.records.get(identity, entity, id);
  }

  @Get('changes')
  @Route({
    id: 'listChanges',
    summary: 'List the committed writes that this token may read',
    answer: ['Changes in log order. A delete shows the record as it last stood.', pageSchema(changeSchema)],
    others,
  })
  listChanges(
    @Caller() identity: Identity,
    @ValidQuery(changesQuery) query: ChangesQuery,
  ): Promise<Page<Change>> {
    return this.changes.list(identity, query);
  }
}
