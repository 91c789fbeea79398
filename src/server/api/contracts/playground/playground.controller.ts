import { Body, Controller, Get, HttpCode, Param, Post, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Granted } from '../../../platform/http/access.js';
import type { Json } from '../../../../core/values/json.js';
import { ContractHistory } from '../contract-history.js';
import { invalid, maxPublishBodyBytes } from '../publish-request.js';
import { publishGrant } from '../publisher.js';
import { ServiceError } from '../../../platform/errors/service-error.js';
import { JobThread } from './job-thread.js';
import type { Job, Refusal } from './job.js';
import { readPlaygroundRequest } from './playground-request.js';
import { ApiExposure, ApiPlayground } from './playground.openapi.js';

const problemOf: Record<Refusal, () => ServiceError> = {
  stored_contract: () => new ServiceError('stored_contract', 'This release cannot compile that version.'),
  unknown_sample: () => invalid('"sample" must name a role and an action of these files.'),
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
  @ApiOperation({
    operationId: 'readExposure',
    summary: 'Read the most that a hijacked agent can do under a contract',
  })
  @ApiExposure()
  async exposure(@Param('id') name: string, @Res() reply: FastifyReply): Promise<void> {
    const { id, files } = await this.history.read(name);
    await this.#answer({ kind: 'exposure', id, files }, reply);
  }

  @Post('playground')
  @HttpCode(200)
  @Granted(publishGrant)
  @RouteConfig({ largeBody: { maxBytes: maxPublishBodyBytes, grant: publishGrant } })
  @ApiOperation({
    operationId: 'tryContract',
    summary: 'Check a draft contract, and try it on sample records',
  })
  @ApiPlayground()
  async play(@Body() body: Json | undefined, @Res() reply: FastifyReply): Promise<void> {
    await this.#answer({ kind: 'playground', ...readPlaygroundRequest(body) }, reply);
  }

  async #answer(job: Job, reply: FastifyReply): Promise<void> {
    const answer = await this.thread.run(job);
    if ('refusal' in answer) throw problemOf[answer.refusal]();
    void reply.type('application/json').send(answer.json);
  }
}
