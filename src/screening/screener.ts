import type { Message, Screened } from '../conversations/conversation.js';
import { MessageScreen, type History } from '../conversations/message-screen.js';
import { injectionByRules } from './injection/rules.js';

export class Screener extends MessageScreen {
  static start(): Promise<Screener> {
    return Promise.resolve(new Screener());
  }

  screen({ source, text }: Message, _history?: History): Promise<Screened> {
    return Promise.resolve({ flags: injectionByRules(text, source), text });
  }
}
