import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import type { Page } from '../../platform/page.js';
import { Granted } from '../../platform/http/access.js';
import { History, type DecisionHistory, type RecordEvent } from './history.js';
import { ApiDecisionHistory, ApiRecordHistory } from './history.openapi.js';

@ApiTags('audit')
@Controller('v1/audit')
export class HistoryController {
  constructor(private readonly history: History) {}

  @Get('records/:entity/:id')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'listRecordDecisions', summary: 'List the decisions that wrote a record' })
  @ApiRecordHistory()
  record(
    @Param('entity') entity: string,
    @Param('id') id: string,
    @Query() query: object,
  ): Promise<Page<RecordEvent>> {
    return this.history.ofRecord(entity, id, query);
  }

  @Get('decisions/:id')
  @Granted('audit.read')
  @ApiOperation({ operationId: 'readDecisionEntries', summary: "Read all of a decision's log entries" })
  @ApiDecisionHistory()
  decision(@Param('id') id: string): Promise<DecisionHistory> {
    return this.history.ofDecision(id);
  }
}
