import { Controller, Get, Post, Query, StreamableFile } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Granted } from '../../platform/http/access.js';
import { exportDenials } from './denial-export.js';
import { DenialLog } from './denial-log.js';
import {
  type DenialListRequest,
  type ExportRequest,
  denialsQuery,
  countsQuery,
  exportQuery,
  searchBody,
  type SearchBody,
  readSearch,
  denialPageSchema,
  countsSchema,
} from './denials.schemas.js';
import type { DenialCounts, DenialPage } from '../../../core/log/denial-report.js';
import { Route, ValidBody, ValidQuery } from '../../platform/http/route.js';
import type { CountsRequest } from '../../../store/denials/denial-request.js';

const answer = ['Denial rows, newest first.', denialPageSchema] as const;

@ApiTags('audit')
@Controller('v1/denials')
@Granted('audit.read')
export class DenialsController {
  constructor(private readonly log: DenialLog) {}

  @Get()
  @Route({ id: 'listDenials', summary: 'List what was denied or overridden', answer })
  list(@ValidQuery(denialsQuery) request: DenialListRequest): Promise<DenialPage> {
    return this.log.find(request);
  }

  @Get('counts')
  @Route({
    id: 'countDenials',
    summary: 'Count denial rows over time',
    answer: [
      'Exact counts. Buckets are oldest first, and empty ones are left out. Totals are largest first, then `other`.',
      countsSchema,
    ],
  })
  counts(@ValidQuery(countsQuery) request: CountsRequest): Promise<DenialCounts> {
    return this.log.count(request);
  }

  @Get('export')
  @Route({
    id: 'exportDenials',
    summary: 'Download denial rows as CSV or JSON Lines',
    answer: ['Every matching row, newest first, as a stream.', ['text/csv', 'application/jsonl']],
  })
  async export(@ValidQuery(exportQuery) request: ExportRequest): Promise<StreamableFile> {
    const { body, type } = await exportDenials(this.log, request);
    return new StreamableFile(body, {
      type,
      disposition: `attachment; filename="denials.${request.format}"`,
    });
  }

  @Post('search')
  @Route({
    id: 'searchDenials',
    summary: 'Find the findings about a value, and the denied proposals that held it',
    answer,
  })
  search(
    @Query({ schema: denialsQuery }) query: object,
    @ValidBody(searchBody) body: SearchBody,
  ): Promise<DenialPage> {
    return this.log.find(readSearch(query, body));
  }
}
