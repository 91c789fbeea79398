import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Database } from '../../../store/postgres/database.js';
import { sweepIdempotencyKeys } from '../../../store/writer/idempotency.js';

const sweepIntervalMs = 60_000;

/** Frees the space of expired idempotency keys. They stop counting on time whether or not it runs. */
@Injectable()
export class KeySweeper implements OnModuleInit, OnModuleDestroy {
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly database: Database) {}

  onModuleInit(): void {
    this.#timer = setInterval(
      () => void sweepIdempotencyKeys(this.database).catch(() => undefined),
      sweepIntervalMs,
    );
  }

  onModuleDestroy(): void {
    clearInterval(this.#timer);
  }
}
