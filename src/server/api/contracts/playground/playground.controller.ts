import { Controller, Get, Param, Post, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags, ApiParam } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Granted } from '../../../platform/http/access.js';
import { ContractHistory } from '../contract-history.js';
import { publishGrant } from '../publisher.js';
import { ServiceError } from '../../../platform/errors/service-error.js';
import { maxPublishBodyBytes } from '../contracts.schemas.js';
import { Route, ValidBody } from '../../../platform/http/route.js';
import { JobThread } from './job-thread.js';
import {
  playgroundBody,
  type PlaygroundRequest,
  exposureSchema,
  playgroundAnswerSchema,
} from './playground.schemas.js';
import type { Job, Refusal } from './run-job.js';

const refusals: Record<Refusal, () => ServiceError> = {
  stored_contract: () => new ServiceError('stored_contract', 'This release cannot compile that version.'),
  unknown_sample: () =>
    new ServiceError('invalid_request', '"sample" must name a role and an action of these files.'),
};

const bounded = {
  422: '`too_heavy`: it passed the time or memory bound.',
  503: '`busy`, with `Retry-After`.',
};

@ApiTags('contracts')
@Controller('v1')
export class PlaygroundController {
  constructor(
    private readonly history: ContractHistory,
    private readonly thread: JobThread,
  ) {}

  @Get('contracts/:id/exposure')
  @Granted(publishGrant, 'audit.read')
  @Route({
    id: 'readExposure',
    summary: 'Read the most that a hijacked agent can do under a contract',
    answer: ['The exposure report.', exposureSchema],
    others: { ...bounded, 404: '`not_found`', 409: '`stored_contract`: this release cannot compile it.' },
  })
  @ApiParam({ name: 'id', description: 'A contract id, or `active`.' })
  async exposure(@Param('id') name: string, @Res() reply: FastifyReply): Promise<void> {
    const { id, files } = await this.history.read(name);
    await this.#answer({ kind: 'exposure', id, files }, reply);
  }

  @Post('playground')
  @Granted(publishGrant)
  @RouteConfig({ largeBody: { maxBytes: maxPublishBodyBytes, grant: publishGrant } })
  @Route({
    id: 'tryContract',
    summary: 'Check a draft contract, and try it on sample records',
    answer: ['What was found. Nothing is stored, logged or sent.', playgroundAnswerSchema],
    others: bounded,
  })
  async play(
    @ValidBody(playgroundBody, 'invalid_request') request: PlaygroundRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    await this.#answer({ kind: 'playground', ...request }, reply);
  }

  async #answer(job: Job, reply: FastifyReply): Promise<void> {
    const answer = await this.thread.run(job);
    if ('refusal' in answer) throw refusals[answer.refusal]();
    void reply.type('application/json').send(answer.json);
  }
}
