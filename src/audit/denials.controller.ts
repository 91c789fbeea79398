import { Body, Controller, Get, HttpCode, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import { Granted } from '../identity/access.js';
import type { Json } from '../json/json.js';
import { DenialLog } from './denial-log.js';
import { readDenialRequest, readDenialSearch } from './denial-request.js';
import type { DenialPage } from './denial-row.js';
import { ApiDenialPage, ApiDenialSearchBody } from './denials.openapi.js';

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

  @Post('search')
  @HttpCode(200)
  @Granted('audit.read')
  @ApiOperation({ operationId: 'searchDenials', summary: 'Find the denial rows whose hash matches a value' })
  @ApiDenialSearchBody()
  @ApiDenialPage()
  search(@Query() query: object, @Body() body: Json | undefined): Promise<DenialPage> {
    return this.log.find(readDenialSearch(query, body));
  }
}
