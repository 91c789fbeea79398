import { Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { openGrant, type Screened } from '../store/conversations/conversation.js';
import { Granted } from '../server/platform/http/access.js';
import { Route, ValidBody } from '../server/platform/http/route.js';
import { screenedSchema } from '../server/api/conversations/conversations.schemas.js';
import { Screener } from './screener.js';
import { tooLarge, screeningBody, type ScreeningBody } from './screening.schemas.js';

@ApiTags('screening')
@Controller('v1/screen')
export class ScreenController {
  constructor(private readonly screener: Screener) {}

  @Post()
  @Granted(openGrant)
  @Route({
    id: 'screen',
    summary: 'Screen a text, outside any conversation',
    answer: ['Nothing is stored.', screenedSchema],
    others: tooLarge,
  })
  screen(@ValidBody(screeningBody) { message, system }: ScreeningBody): Promise<Screened> {
    if (typeof system !== 'string') return this.screener.screen(message);
    return this.screener.screen(message, (source) => Promise.resolve(source === 'system' ? [system] : []));
  }
}
