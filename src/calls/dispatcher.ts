import { setTimeout as sleep } from 'node:timers/promises';
import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import { ContractStore } from '../store/contract-store.js';
import { Database } from '../store/database.js';
import { loggerToken, type Logger } from '../telemetry/logger.js';
import { Metrics } from '../telemetry/metrics.js';
import { Courier } from './courier.js';
import type { JobRunner } from './job-runner.js';

const checkIntervalMs = 2000;

/** Keeps a job runner alive from when there can be calls. Until then, graphile-worker is not even loaded. */
@Injectable()
export class Dispatcher implements OnApplicationBootstrap, OnModuleDestroy, OnApplicationShutdown {
  readonly #stopping = new AbortController();
  #running: Promise<void> | undefined;
  #runner: JobRunner | undefined;

  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
    private readonly courier: Courier,
    private readonly metrics: Metrics,
    @Inject(loggerToken) private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.#running = this.#run();
  }

  onModuleDestroy(): void {
    this.#stopping.abort();
  }

  async onApplicationShutdown(): Promise<void> {
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await this.#check().catch((error: unknown) => {
        this.logger.debug({ err: error }, 'could not look for calls');
      });
      await sleep(checkIntervalMs, undefined, { signal }).catch(() => undefined);
    }
    await this.#runner?.stop();
  }

  async #check(): Promise<void> {
    if (this.#runner?.broken) {
      await this.#runner.stop();
      this.#runner = undefined;
    }
    const { rows } = await this.database.pool.query<{ queued: number; unknown: number }>(
      `SELECT (SELECT count(*) FROM calls WHERE state = 'queued')::int AS queued,
              (SELECT count(*) FROM calls WHERE state = 'unknown')::int AS unknown`,
    );
    const [open = { queued: 0, unknown: 0 }] = rows;
    this.metrics.callsOpen(open);
    if (this.#runner || (open.queued === 0 && !this.contracts.latest?.operations.size)) return;
    const { JobRunner } = await import('./job-runner.js');
    if (!this.#stopping.signal.aborted)
      this.#runner = new JobRunner(this.database, this.logger, (errand) => this.courier.deliver(errand));
  }
}
