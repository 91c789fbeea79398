import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Logger as JobLogger,
  runTaskList,
  type Task,
  type WorkerEvents,
  type WorkerPool,
} from 'graphile-worker';
import pg from 'pg';
import type { Database } from '../store/database.js';
import { deliverTask } from '../store/job-schema.js';
import type { Logger } from '../telemetry/logger.js';
import type { Errand } from './courier.js';

const maxCallsInFlight = 16;
const pollIntervalMs = 1000;
const heartbeatMs = 1000;
/** How long PostgreSQL keeps the session, and so the jobs, of a replica that has gone silent. */
const silenceTimeoutMs = 10_000;
/** For finished jobs to be deleted. One that is left is run again, and finds nothing to do. */
const tidyTimeoutMs = 1000;

/**
 * One graphile-worker pool. The library would leave a killed pool's jobs locked for four hours, so each
 * pool holds a session lock on its own id, and frees the jobs of any pool whose lock has gone.
 */
export class JobRunner {
  readonly #pool: WorkerPool;
  readonly #inFlight = new Set<Promise<void>>();
  readonly #stopped = new AbortController();
  readonly #present: Promise<void>;
  readonly #watching: Promise<void>;
  #broken = false;

  constructor(
    private readonly database: Database,
    private readonly logger: Logger,
    deliver: (errand: Errand) => Promise<void>,
  ) {
    const task: Task = async (payload, { job }) => {
      const running = deliver({ call: (payload as { id: string }).id, job: job.id, dueAt: job.run_at });
      this.#inFlight.add(running);
      try {
        await running;
      } catch (error) {
        logger.warn({ err: error }, 'a call could not be handled, and its job is kept');
        // The message is stored in the job's row.
        throw new Error('not handled', { cause: error });
      } finally {
        this.#inFlight.delete(running);
      }
    };
    this.#pool = runTaskList(
      {
        schema: database.jobSchema,
        concurrency: maxCallsInFlight,
        pollInterval: pollIntervalMs,
        noHandleSignals: true,
        events: this.#events(),
        // Its messages quote errors, so only those under `err` are kept, and those lose their text.
        logger: new JobLogger(() => (_level, _message, meta) => {
          if (meta?.error) logger.debug({ err: meta.error }, 'the job queue reported an error');
        }),
        // Asked before each job is taken: none may be until this pool can be seen to be alive.
        forbiddenFlags: async () => {
          await Promise.resolve();
          await this.#present;
          return null;
        },
        // Unless they are batched, a failure to finish a job is an unhandled rejection.
        preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
      },
      { [deliverTask]: task },
      database.jobPool,
    );
    const session = this.#openSession();
    this.#present = session.then(() => undefined);
    const onEnd = (): void => void (this.#broken = true);
    this.#present.catch(onEnd);
    this.#watching = session.then((client) => this.#watch(client)).catch(onEnd);
    this.#pool.promise.then(onEnd, onEnd);
  }

  /** It has lost the database, and must be stopped and replaced. */
  get broken(): boolean {
    return this.#broken;
  }

  /** Waits for the calls that are being sent, since cutting one off would leave it in doubt. */
  async stop(): Promise<void> {
    const ended = Promise.allSettled([this.#pool.gracefulShutdown(), this.#pool.promise]);
    do {
      await Promise.allSettled(this.#inFlight);
      await Promise.race([ended, sleep(tidyTimeoutMs, undefined, { ref: false })]);
    } while (this.#inFlight.size > 0);
    this.#stopped.abort();
    await this.#watching;
  }

  #events(): WorkerEvents {
    const events = new EventEmitter() as WorkerEvents;
    // The library caches a failure of its first query for good.
    events.on('worker:getJob:error', () => (this.#broken = true));
    // Installing any schema's queue tells every pool in the database to stop and set an exit code.
    events.on('pool:listen:notification', ({ message }) => {
      if (message.channel === 'worker:migrate') message.payload = '{}';
    });
    return events;
  }

  async #openSession(): Promise<pg.PoolClient> {
    const client = await this.database.jobPool.connect();
    try {
      await client.query(`SET idle_session_timeout = ${silenceTimeoutMs}`);
      await client.query('SELECT pg_advisory_lock(hashtextextended($1, 0))', [this.#pool.id]);
      return client;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  async #watch(client: pg.PoolClient): Promise<void> {
    const jobs = pg.escapeIdentifier(this.database.jobSchema);
    const { signal } = this.#stopped;
    try {
      while (!signal.aborted) {
        const { rowCount } = await client.query(
          `WITH pools AS MATERIALIZED (SELECT DISTINCT locked_by FROM ${jobs}._private_jobs WHERE locked_by <> $1)
           SELECT ${jobs}.force_unlock_workers(ARRAY[locked_by]) FROM pools
           WHERE pg_try_advisory_xact_lock(hashtextextended(locked_by, 0))`,
          [this.#pool.id],
        );
        if (rowCount)
          this.logger.info({ workers: rowCount }, 'took over the calls of workers that have gone');
        await sleep(heartbeatMs, undefined, { signal });
      }
    } finally {
      client.release(true);
    }
  }
}
