import { Controller, Post, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Identity } from '../../../core/decision/actor.js';
import { eraseGrant } from '../../../core/decision/erasure.js';
import { Authenticated, Caller } from '../../platform/http/access.js';
import { Route, ValidBody } from '../../platform/http/route.js';
import { sendDecision } from '../proposals/proposals.controller.js';
import { decisionSchema } from '../proposals/proposals.schemas.js';
import { erasureBody, erasureSchema, type AskedErasure } from './erasures.schemas.js';
import { ErasuresService } from './erasures.service.js';

@ApiTags('audit')
@Controller('v1/erasures')
export class ErasuresController {
  constructor(private readonly erasures: ErasuresService) {}

  @Post()
  @Authenticated()
  @Route({
    id: 'erase',
    summary: "Erase a record, or a user's requests and conversations",
    answer: ['It is logged, and all that it covers is gone.', erasureSchema],
    others: {
      403: [
        `Denied for want of \`${eraseGrant}\`, because it would lift a block, or by an application's table, and logged.`,
        decisionSchema,
      ],
      422: '`unknown_entity`: there is no such entity, or it has been renamed.',
    },
  })
  async erase(
    @Caller() identity: Identity,
    @ValidBody(erasureBody) asked: AskedErasure,
    @Req() { headers }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const answer = await this.erasures.erase(identity, asked, headers);
    if ('outcome' in answer) sendDecision(reply, answer);
    else void reply.code(200).send(answer);
  }
}
