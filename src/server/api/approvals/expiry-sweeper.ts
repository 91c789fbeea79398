import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Submitter } from '../proposals/submitter.js';
import { Database } from '../../../store/postgres/database.js';
import { sweepRejections } from '../../../store/approvals/held-rows.js';

const sweepIntervalMs = 1_000;
const maxSweptProposals = 500;

/**
 * Logs and erases the expired proposals that nobody asks about, and erases the rejections that no longer count.
 * None can be approved, whether or not it runs.
 */
@Injectable()
export class ExpirySweeper implements OnModuleInit, OnModuleDestroy {
  #timer: NodeJS.Timeout | undefined;
  #sweeping = false;

  constructor(
    private readonly database: Database,
    private readonly submitter: Submitter,
  ) {}

  onModuleInit(): void {
    this.#timer = setInterval(() => {
      if (this.#sweeping) return;
      this.#sweeping = true;
      // What fails is still there for the next sweep.
      void this.#sweep()
        .catch(() => undefined)
        .finally(() => (this.#sweeping = false));
    }, sweepIntervalMs);
  }

  onModuleDestroy(): void {
    clearInterval(this.#timer);
  }

  async #sweep(): Promise<void> {
    const due = await this.database.prisma.$queryRaw<{ id: string }[]>`
      SELECT id FROM held WHERE expires_at <= now() ORDER BY expires_at LIMIT ${maxSweptProposals}`;
    await Promise.all(due.map(({ id }) => this.submitter.submit({ kind: 'expire', id })));
    await sweepRejections(this.database);
  }
}
