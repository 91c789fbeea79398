import { Controller, Post, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import type { Identity } from '../../../../core/decision/actor.js';
import { Caller, Granted } from '../../../platform/http/access.js';
import { Route, ValidBody, ValidQuery } from '../../../platform/http/route.js';
import { noQuery } from '../../common.schemas.js';
import { maxPublishBodyBytes } from '../contracts.schemas.js';
import { publishGrant } from '../publisher.js';
import { replayBody, type ReplayBody } from './replay.schemas.js';
import { Replays } from './replays.js';

@ApiTags('contracts')
@Controller('v1/replays')
export class ReplayController {
  constructor(private readonly replays: Replays) {}

  @Post()
  @Granted(publishGrant)
  @RouteConfig({ largeBody: { maxBytes: maxPublishBodyBytes, grant: publishGrant } })
  @Route({
    id: 'replayContract',
    summary: 'Decide past requests again under a draft contract',
    description: 'It needs `audit.read` as well. Nothing is written, logged or sent.',
    answer: [
      'Lines of `{ progress, changed }` as the log is read, and then one of `{ report }` or `{ error }`.',
      ['application/jsonl'],
    ],
    others: { 422: '`invalid_contract`, with `diagnostics`.', 503: '`busy`, with `Retry-After`.' },
  })
  async replay(
    @Caller() caller: Identity,
    @ValidQuery(noQuery) _query: unknown,
    @ValidBody(replayBody, 'invalid_request') request: ReplayBody,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const lines = await this.replays.run(caller, request);
    // A stream that is never read would keep its place for good.
    if (reply.raw.destroyed) lines.destroy();
    else reply.raw.once('close', () => lines.destroy());
    void reply.type('application/jsonl; charset=utf-8').send(lines);
  }
}
