import { Controller, Header, HttpCode, Post, Req } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { openGrant, type Screened } from '../store/conversations/conversation.js';
import { screenedSchema } from '../server/api/conversations/conversations.openapi.js';
import { readMessage } from '../server/api/conversations/read-messages.js';
import { Granted } from '../server/platform/http/access.js';
import { isJsonObject, type Json } from '../core/values/json.js';
import { ServiceError } from '../server/platform/errors/service-error.js';
import { Screener } from './screener.js';
import { screeningSchema, tooLarge } from './screening.openapi.js';

@ApiTags('screening')
@Controller('v1/screen')
export class ScreenController {
  constructor(private readonly screener: Screener) {}

  @Post()
  @HttpCode(200)
  @Granted(openGrant)
  @Header('cache-control', 'no-store')
  @ApiOperation({ operationId: 'screen', summary: 'Screen a text, outside any conversation' })
  @ApiBody({ schema: screeningSchema })
  @ApiOkResponse({ description: 'Nothing is stored.', schema: screenedSchema })
  @ApiResponse(tooLarge)
  screen(@Req() { body }: FastifyRequest<{ Body: Json | undefined }>): Promise<Screened> {
    const { system = null, ...rest } = isJsonObject(body) ? body : {};
    const message = readMessage(rest, 'The body');
    if (system === null) return this.screener.screen(message);
    if (typeof system !== 'string') throw new ServiceError('invalid_body', '"system" must be a string.');
    const { text } = readMessage({ source: 'system', text: system }, '"system"');
    return this.screener.screen(message, (source) => Promise.resolve(source === 'system' ? [text] : []));
  }
}
