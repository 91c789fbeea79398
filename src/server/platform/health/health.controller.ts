import { Controller, Get, Header, Inject } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { Public } from '../http/access.js';
import { Metrics } from '../telemetry/metrics.js';
import { Readiness } from './readiness.js';

@ApiTags('Operating')
@Controller()
export class HealthController {
  constructor(
    @Inject(Readiness) private readonly readiness: Readiness,
    @Inject(Metrics) private readonly metrics: Metrics,
  ) {}

  @Get('healthz')
  @Public()
  @ApiOperation({ summary: 'Whether the process is alive' })
  @ApiOkResponse({
    description: 'It is, whatever the state of the database.',
    schema: { type: 'object', properties: { status: { type: 'string', enum: ['ok'] } } },
  })
  alive(): { status: 'ok' } {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Public()
  @ApiOperation({ summary: 'Whether proposals can be decided' })
  @ApiOkResponse({
    description: 'The database answers and a contract is active.',
    schema: {
      type: 'object',
      properties: { status: { type: 'string', enum: ['ready'] }, contract: { type: 'string' } },
    },
  })
  async ready(): Promise<{ status: 'ready'; contract: string }> {
    return { status: 'ready', contract: await this.readiness.check() };
  }

  @Get('metrics')
  @Public()
  @Header('content-type', 'text/plain; version=0.0.4; charset=utf-8')
  @ApiOperation({ summary: 'Metrics of this replica' })
  @ApiOkResponse({
    description: 'The Prometheus text format.',
    content: { 'text/plain': { schema: { type: 'string' } } },
  })
  scrape(): Promise<string> {
    return this.metrics.prometheusText();
  }
}
