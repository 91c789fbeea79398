import { Controller, Get, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import type { QueryAnswer } from '../../../core/query/run-query.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { Route, ValidBody, ValidQuery } from '../../platform/http/route.js';
import { Cursors, pageSchema, type Page, type PageRequest } from '../../platform/page.js';
import { actionsQuery } from '../proposals/proposals.schemas.js';
import { offeredQueries } from './offered-queries.js';
import { RecordReader } from './record-reader.js';
import {
  offeredQuerySchema,
  queryAnswerSchema,
  queryBody,
  type OfferedQuery,
  type QueryBody,
} from './records.schemas.js';

@ApiTags('records')
@Controller('v1/queries')
@Authenticated()
export class QueriesController {
  constructor(
    private readonly records: RecordReader,
    private readonly contracts: ContractStore,
    private readonly cursors: Cursors,
  ) {}

  @Get()
  @Route({
    id: 'listQueries',
    summary: 'The queries that this token may run',
    answer: ['By name.', pageSchema(offeredQuerySchema)],
  })
  async list(
    @Caller() identity: Identity,
    @ValidQuery(actionsQuery) { limit, cursor }: PageRequest,
  ): Promise<Page<OfferedQuery>> {
    const contract = await this.contracts.active();
    const offered = offeredQueries(contract, actorOf(contract, identity));
    const after = this.cursors.read(cursor)?.[0] ?? '';
    const rest = offered.filter(({ query }) => query > after);
    return this.cursors.pageOf(rest, limit, ({ query }) => [query]);
  }

  /** A POST, since the input is typed JSON and does not belong in a URL. It changes nothing. */
  @Post(':name')
  @Route({
    id: 'runQuery',
    summary: "Run one of the contract's queries",
    answer: ['The records that match, within what this token may read.', queryAnswerSchema],
    others: {
      400: '`invalid_arguments`: the input does not fit.',
      403: '`forbidden`: the token may run no query of that name.',
      422: '`query_too_broad`: it would read too many records.',
    },
  })
  run(
    @Caller() identity: Identity,
    @Param('name') name: string,
    @ValidBody(queryBody) { input }: QueryBody,
  ): Promise<QueryAnswer> {
    return this.records.query(identity, name, input ?? {});
  }
}
