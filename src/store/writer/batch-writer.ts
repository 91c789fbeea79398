import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { CountersignError } from '../../core/error.js';
import type { MissingConversation } from '../../core/decision/missing.js';
import { likelyQuestion } from './decider.js';
import { Batch, type BatchAnswer, type BatchParts } from './batch.js';
import { Batching } from './batching.js';
import { chargeBatch } from './batch-cost.js';
import type { CallAnswer, CallChange } from '../calls/call-changes.js';
import { StateCache } from './state-cache.js';
import { BatchSpoiled, recordLocked } from '../records/record-store.js';
import { LogTransaction } from '../transaction/log-transaction.js';
import type { WriterMetrics } from '../telemetry.js';
import { lookupsOf, type Lookups } from './load.js';
import { Loader } from './loader.js';
import { isKeyTaken } from './idempotency.js';
import type { Answer, Submission } from './submission.js';
import { endStalledWriter, WriterConnection } from '../postgres/writer-connection.js';

export const maxQueueLength = 4096;
const maxQueueBytes = 64 * 1024 * 1024;
/** Denied values are hashed under the lock, in time that grows with their size. */
const maxBatchBytes = 256 * 1024;
/** The longest that a committed batch's answers wait for the next batch to be sent. */
const maxAnswerDelayMs = 2;
/** How long idempotency keys are looked up after one was wrongly taken for new. Retries come in bursts. */
const readsKeysMs = 5000;
/** How long a submission is tried again while an application holds a lock that it needs. */
export const maxLockedMs = 5000;
const minRetryMs = 5;
const maxRetryMs = 250;

interface Waiting {
  readonly submission: Submission | CallChange;
  readonly answer: (answer: Answer | CallAnswer) => void;
  /** Its batch was refused for someone's data, so it gets a batch of its own. */
  alone?: true;
  /** When it first met an application's lock. */
  lockedSinceMs?: number;
}

interface Parts extends BatchParts {
  readonly metrics: WriterMetrics;
}

/** The queue in front of the log. A batch is whatever arrived while the last one committed. */
export class BatchWriter {
  /** Why the last batch failed, and when by `performance.now()`. Absent once another has committed. */
  lastFailure: { readonly error: unknown; readonly atMs: number } | undefined;
  readonly #parts: Parts;
  readonly #queue: Waiting[] = [];
  readonly #cache = new StateCache();
  readonly #lookups: Lookups;
  readonly #batching: Batching;
  /** Durable, and not yet answered. */
  readonly #committed: [Waiting, Answer | CallAnswer][] = [];
  #answerTimer: NodeJS.Timeout | undefined;
  #nextLock: Promise<LogTransaction> | undefined;
  /** Each resolves once its submission is back in the queue. */
  readonly #setAside = new Set<Promise<void>>();
  #readsKeysUntilMs = 0;
  #queuedBytes = 0;
  #draining: Promise<void> | undefined;
  #closed = false;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#lookups = lookupsOf(parts.records, parts.keyring);
    this.#batching = new Batching(this.#queue, this.#cache, parts.database.arrivals);
    parts.metrics.observeQueue(() => this.#queue.length);
  }

  /** Never rejects. A decision is answered only once it is durable. */
  submit(submission: Submission): Promise<Answer>;
  submit(change: CallChange): Promise<CallAnswer | Extract<Answer, { kind: 'failed' }>>;
  submit(submission: Submission | CallChange): Promise<Answer | CallAnswer> {
    if (
      this.#closed ||
      this.#queue.length + this.#setAside.size >= maxQueueLength ||
      this.#queuedBytes > maxQueueBytes
    ) {
      const error = new CountersignError(
        'overloaded',
        'Too many proposals are waiting. Nothing was decided.',
      );
      return Promise.resolve({ kind: 'failed', error });
    }
    return new Promise((answer) => {
      this.#queue.push({ submission, answer });
      this.#queuedBytes += submission.sizeBytes;
      this.#draining ??= this.#drain();
    });
  }

  /** What a proposal will most likely ask of its conversation. Having that beforehand spares it a batch. */
  foresee({ request }: Submission): MissingConversation | undefined {
    const { contracts, keyring } = this.#parts;
    return contracts.latest && likelyQuestion(contracts.latest, request, this.#cache, keyring);
  }

  /** Takes no more, and resolves when all that was taken has been answered. */
  async close(): Promise<void> {
    this.#closed = true;
    while (this.#draining || this.#setAside.size > 0) await Promise.all([this.#draining, ...this.#setAside]);
  }

  async #drain(): Promise<void> {
    const { database, metrics } = this.#parts;
    await this.#batching.beforeFirst();
    let connection: WriterConnection | undefined;
    while (this.#queue.length > 0 || this.#nextLock) {
      const trickle = this.#batching.forTrickle();
      if (trickle) {
        this.#answerCommitted();
        await trickle;
      }
      const lock = this.#nextLock;
      this.#nextLock = undefined;
      // Busy tenants take turns, a batch at a time.
      if (!lock && connection?.isWanted) {
        connection.release();
        connection = undefined;
      }
      let batch: Waiting[] = [];
      const startMs = performance.now();
      const { chargedMs } = database.clock;
      try {
        connection ??= await WriterConnection.open(database);
        batch = this.#nextBatch();
        let waitingCount = this.#queue.length;
        if (batch.length === 0) {
          this.#answerCommitted();
          await Promise.all([lock, connection.send({ text: 'ROLLBACK' })]);
          continue;
        }
        const submissions = batch.map(({ submission }) => submission);
        const loader = new Loader(
          connection,
          this.#lookups,
          this.#cache,
          this.#parts.records,
          batch[0]?.alone === true,
        );
        const isBusy = this.#committed.length > 0;
        const work = new Batch(submissions, this.#parts, connection, loader, {
          lock,
          assumesNewKeys: lock !== undefined && startMs >= this.#readsKeysUntilMs,
          takeLatecomers: () => {
            if (lock) return;
            waitingCount = this.#queue.length;
            for (const late of this.#nextBatch().slice(batch.length)) {
              batch.push(late);
              submissions.push(late.submission);
            }
          },
          whileLoading: this.#answerCommitted,
          whileCommitting: this.#overlap.bind(this, connection, isBusy),
        });
        const answers = await work.run();
        this.#batching.noteServed(answers.length, work.wasCutShort);
        this.lastFailure = undefined;
        const tookMs = performance.now() - startMs;
        metrics.batchCommitted(answers.length, tookMs / 1000);
        chargeBatch(submissions, answers, tookMs - (database.clock.chargedMs - chargedMs));
        this.#takeCommitted(answers);
        if (answers.length < waitingCount) this.#sendToBack(batch.slice(0, answers.length));
        await this.#linger(answers.length);
      } catch (error) {
        if (isKeyTaken(error)) {
          this.#readsKeysUntilMs = performance.now() + readsKeysMs;
          continue;
        }
        if (
          error instanceof BatchSpoiled &&
          (await connection?.send({ text: 'ROLLBACK' }).catch(() => undefined))
        ) {
          for (const waiting of batch) waiting.alone = true;
          continue;
        }
        connection?.destroy();
        connection = this.#nextLock = undefined;
        this.#fail(batch, error);
        void endStalledWriter(database.pool, error).catch(() => undefined);
      }
    }
    this.#answerCommitted();
    connection?.release();
    this.#draining = undefined;
  }

  #linger(length: number): Promise<void> | undefined {
    return this.#nextLock && this.#batching.afterOneOf(length);
  }

  /** A busy writer that has the log to itself asks for its next lock at once, which saves a round trip. */
  #overlap(connection: WriterConnection, isBusy: boolean): void {
    if (isBusy && this.#cache.isOnlyWriter && !connection.isWanted) {
      this.#nextLock = LogTransaction.begin(connection);
      // If the commit before it fails, nobody awaits it.
      this.#nextLock.catch(() => undefined);
    }
    this.#answerCommitted();
  }

  #nextBatch(): Waiting[] {
    const batch: Waiting[] = [];
    const length = this.#batching.nextLength(this.#committed.length);
    let bytes = 0;
    for (const waiting of this.#queue) {
      if (waiting.alone && batch.length > 0) break;
      bytes += waiting.submission.sizeBytes;
      if (batch.push(waiting) === length || bytes >= maxBatchBytes || waiting.alone) break;
    }
    return batch;
  }

  /** When a batch cannot serve all who wait, callers take turns. Each caller's own order is kept. */
  #sendToBack(served: readonly Waiting[]): void {
    const callers = new Set(served.map(callerOf));
    const behind: Waiting[] = [];
    for (const waiting of this.#queue.splice(0))
      (callers.has(callerOf(waiting)) ? behind : this.#queue).push(waiting);
    this.#queue.push(...behind);
  }

  /** Writing replies takes as long as deciding. It is done while the database commits the next batch, not before that is sent. */
  #takeCommitted(answers: readonly BatchAnswer[]): void {
    this.#queue.splice(0, answers.length).forEach((waiting, index) => {
      const answer = answers[index];
      if (answer?.kind === 'locked' && this.#retryLater(waiting)) return;
      this.#queuedBytes -= waiting.submission.sizeBytes;
      if (answer)
        this.#committed.push([
          waiting,
          answer.kind === 'locked' ? { kind: 'failed', error: recordLocked() } : answer,
        ]);
    });
    // While others write, the wait for the next lock is the time to answer in.
    if (!this.#cache.isOnlyWriter) this.#answerCommitted();
    else if (this.#queue.length > 0)
      this.#answerTimer ??= setTimeout(this.#answerCommitted, maxAnswerDelayMs);
  }

  /** It waits outside the queue, so that others go on. False once it has waited long enough. */
  #retryLater(waiting: Waiting): boolean {
    const waitedMs = performance.now() - (waiting.lockedSinceMs ??= performance.now());
    if (waitedMs >= maxLockedMs) return false;
    const back = sleep(Math.min(minRetryMs + waitedMs / 4, maxRetryMs)).then(() => {
      this.#setAside.delete(back);
      this.#queue.push(waiting);
      this.#draining ??= this.#drain();
    });
    this.#setAside.add(back);
    return true;
  }

  readonly #answerCommitted = (): void => {
    clearTimeout(this.#answerTimer);
    this.#answerTimer = undefined;
    for (const [waiting, answer] of this.#committed.splice(0)) waiting.answer(answer);
  };

  #fail(batch: readonly Waiting[], error: unknown): void {
    this.#parts.metrics.batchFailed();
    this.lastFailure = { error, atMs: performance.now() };
    if (batch.length > 1 && isRefusedData(error)) {
      for (const waiting of batch) waiting.alone = true;
      return;
    }
    this.#parts.logger.error({ err: error, proposals: batch.length }, 'A batch could not be committed');
    // If the database cannot be reached, those behind this batch would each wait out the same time-out.
    for (const waiting of this.#queue.splice(0, isRefusedData(error) ? 1 : Infinity)) {
      this.#queuedBytes -= waiting.submission.sizeBytes;
      waiting.answer({ kind: 'failed', error });
    }
  }
}

function callerOf({ submission }: Waiting): Submission['account'] {
  return 'request' in submission ? submission.account : undefined;
}

/** SQLSTATE classes for bad data, a broken constraint, an exceeded limit and a trigger: nothing was committed. */
function isRefusedData(error: unknown): boolean {
  return error instanceof pg.DatabaseError && /^(?:22|23|54|P0)/.test(error.code ?? '');
}
