import { Body, Controller, Get, HttpCode, Post, Query, StreamableFile } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import { Granted } from '../../platform/http/access.js';
import type { Json } from '../../../core/values/json.js';
import { exportDenials } from './denial-export.js';
import { DenialLog } from './denial-log.js';
import {
  readCountsRequest,
  readDenialRequest,
  readExportRequest,
  readDenialSearch,
} from './denial-request.js';
import type { DenialCounts, DenialPage } from '../../../core/log/denial-report.js';
import { ApiDenialCounts, ApiDenialExport, ApiDenialPage, ApiDenialSearchBody } from './denials.openapi.js';

@ApiTags('audit')
@Controller('v1/denials')
export class DenialsController {
  constructor(private readonly log: DenialLog) {}

  @Get()
  @Granted('audit.read')
  @ApiOperation({ operationId: 'listDenials', summary: 'List what was denied or overridden' })
  @ApiDenialPage()
  list(@Query() query: object): Promise<DenialPage> {
    return this.log.find(readDenialRequest(query));
  }

  @Get('counts')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'countDenials', summary: 'Count denial rows over time' })
  @ApiDenialCounts()
  counts(@Query() query: object): Promise<DenialCounts> {
    return this.log.count(readCountsRequest(query));
  }

  @Get('export')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'exportDenials', summary: 'Download denial rows as CSV or JSON Lines' })
  @ApiDenialExport()
  async export(@Query() query: object): Promise<StreamableFile> {
    const request = readExportRequest(query);
    const { body, type } = await exportDenials(this.log, request);
    return new StreamableFile(body, {
      type,
      disposition: `attachment; filename="denials.${request.format}"`,
    });
  }

  @Post('search')
  @HttpCode(200)
  @Granted('audit.read')
  @ApiOperation({
    operationId: 'searchDenials',
    summary: 'Find the findings about a value, and the denied proposals that held it',
  })
  @ApiDenialSearchBody()
  @ApiDenialPage()
  search(@Query() query: object, @Body() body: Json | undefined): Promise<DenialPage> {
    return this.log.find(readDenialSearch(query, body));
  }
}
