import { z } from 'zod';
import { Controller, Get, Header } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Public } from '../http/access.js';
import { Metrics } from '../telemetry/metrics.js';
import { Route } from '../http/route.js';
import { object, text } from '../schema.js';
import { Readiness } from './readiness.js';

@ApiTags('Operating')
@Controller()
export class HealthController {
  constructor(
    private readonly readiness: Readiness,
    private readonly metrics: Metrics,
  ) {}

  @Get('healthz')
  @Public()
  @Route({
    summary: 'Whether the process is alive',
    answer: ['It is, whatever the state of the database.', object({ status: z.literal('ok') })],
  })
  alive(): { status: 'ok' } {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Public()
  @Route({
    summary: 'Whether proposals can be decided',
    answer: [
      'The database takes writes and a contract is active.',
      object({ status: z.literal('ready'), contract: text }),
    ],
  })
  async ready(): Promise<{ status: 'ready'; contract: string }> {
    return { status: 'ready', contract: await this.readiness.check() };
  }

  @Get('metrics')
  @Public()
  @Header('content-type', 'text/plain; version=0.0.4; charset=utf-8')
  @Route({ summary: 'Metrics of this replica', answer: ['The Prometheus text format.', ['text/plain']] })
  scrape(): Promise<string> {
    return this.metrics.prometheusText();
  }
}
