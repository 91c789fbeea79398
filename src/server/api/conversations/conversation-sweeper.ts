import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Database } from '../../../store/postgres/database.js';
import { loggerToken, type Logger } from '../../platform/telemetry/logger.js';
import { sweepConversations } from './erase.js';
import { Transcripts } from './transcripts.js';

const sweepIntervalMs = 10_000;

/** Erases what has expired. Nothing expired is shown or believed, whether or not it runs. */
@Injectable()
export class ConversationSweeper implements OnModuleInit, OnModuleDestroy {
  #timer: NodeJS.Timeout | undefined;
  #sweeping = false;

  constructor(
    private readonly database: Database,
    private readonly transcripts: Transcripts,
    @Inject(loggerToken) private readonly logger: Logger,
  ) {}

  onModuleInit(): void {
    this.#timer = setInterval(() => {
      this.transcripts.forgetIdle();
      if (this.#sweeping) return;
      this.#sweeping = true;
      void sweepConversations(this.database.pool)
        .catch((error: unknown) => {
          this.logger.warn({ err: error }, 'could not erase expired conversations');
        })
        .finally(() => (this.#sweeping = false));
    }, sweepIntervalMs);
  }

  onModuleDestroy(): void {
    clearInterval(this.#timer);
  }
}
