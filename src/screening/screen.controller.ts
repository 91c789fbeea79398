import { Controller, Post } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import { openGrant, type Screened } from '../store/conversations/conversation.js';
import { Granted } from '../server/platform/http/access.js';
import { Route, ValidBody } from '../server/platform/http/route.js';
import { joinScreened, type History } from '../server/api/conversations/message-screen.js';
import { imageBody, screenedSchema } from '../server/api/conversations/conversations.schemas.js';
import { Screener } from './screener.js';
import { tooLarge, screeningBody, type ScreeningBody } from './screening.schemas.js';

@ApiTags('screening')
@Controller('v1/screen')
export class ScreenController {
  constructor(private readonly screener: Screener) {}

  @Post()
  @Granted(openGrant)
  @RouteConfig(imageBody)
  @Route({
    id: 'screen',
    summary: 'Screen a text or an image, outside any conversation',
    answer: ['Nothing is stored.', screenedSchema],
    others: { 413: `${tooLarge[413]} Or \`image_too_large\`.` },
  })
  async screen(@ValidBody(screeningBody) { message, system }: ScreeningBody): Promise<Screened> {
    const history: History = (source) =>
      Promise.resolve(source === 'system' && typeof system === 'string' ? [system] : []);
    const parts = await this.screener.partsOf(message);
    return joinScreened(await Promise.all(parts.map((part) => this.screener.screen(part, history))));
  }
}
