import assert from 'node:assert';
import type { Contract } from '../../core/contract/contract.js';
import type { Decision, Unchanged, Write } from '../../core/decision/decision.js';
import { overrule } from '../../core/decision/verdict.js';
import { instantAt } from '../../core/values/instant.js';
import { CallChanges, type CallAnswer, type CallChange, type DueCalls } from '../calls/call-changes.js';
import type { ContractStore } from '../contracts/contract-store.js';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import type { WriterConnection } from '../postgres/writer-connection.js';
import type { RecordStore, RecordWriter } from '../records/record-store.js';
import { RequestRows } from '../requests/request-rows.js';
import type { Logger } from '../telemetry.js';
import { LogTransaction } from '../transaction/log-transaction.js';
import { Decider, type Attempt } from './decider.js';
import { idempotencyLifetimeMs } from './idempotency.js';
import type { LoadKey } from './load.js';
import type { Loader } from './loader.js';
import { addChangeRows, addStateRows, logDecision } from './log-decision.js';
import type { Answer, Submission } from './submission.js';

/** Far longer than a full batch of ordinary decisions takes. */
const maxPassMs = 50;

/** With fewer decisions, a second statement costs more than its overlap saves. */
const minSentAhead = 8;

export interface BatchParts {
  readonly database: Database;
  readonly contracts: ContractStore;
  readonly records: RecordStore;
  readonly keyring: Keyring;
  readonly logger: Logger;
  readonly dueCalls?: DueCalls;
}

/** How a batch overlaps its neighbours. */
interface Overlap {
  /** Its lock, if that was asked for right behind the last commit. */
  readonly lock: Promise<LogTransaction> | undefined;
  /** Idempotency keys that no load has to be sent for anyway are taken for new, unread. */
  readonly assumesNewKeys: boolean;
  /** Adds to its submissions those that arrived while it waited for the lock. */
  readonly takeLatecomers: () => void;
  /** Called if a load has been sent with the lock. */
  readonly whileLoading: () => void;
  /** Called once its commit has been sent. */
  readonly whileCommitting: () => void;
}

/** What a batch has once it holds the lock. */
interface Locked {
  readonly transaction: LogTransaction;
  readonly contract: Contract;
  readonly now: string;
  readonly records: RecordWriter;
}

/** `locked`: nothing was decided, since an application holds a lock that the submission needs. */
export type BatchAnswer = Answer | CallAnswer | { readonly kind: 'locked' };

/** Entries are made last, while the database writes the records. They also show a deferred write as it was stored. */
interface Unlogged {
  readonly kind: 'unlogged';
  readonly submission: Submission;
  readonly decision: Decision;
}

/** One transaction: lock, load, decide, commit. */
export class Batch {
  /** A write ended it, so what it loaded for the submissions after that was wasted. */
  wasCutShort = false;
  readonly #answers: (BatchAnswer | Unlogged)[] = [];
  /** Places in `#answers`. */
  readonly #unlogged: number[] = [];
  readonly #requests: RequestRows;
  readonly #decider: Decider;
  readonly #calls: CallChanges;
  /** Submissions from here on are left for a later batch. */
  #end: number;
  #hasDeferred = false;

  constructor(
    private readonly submissions: readonly (Submission | CallChange)[],
    private readonly parts: BatchParts,
    private readonly connection: WriterConnection,
    private readonly loader: Loader,
    private readonly overlap: Overlap,
  ) {
    this.#requests = new RequestRows(parts.keyring);
    this.#decider = new Decider(loader, parts.keyring, parts.logger, overlap.assumesNewKeys);
    this.#calls = new CallChanges(loader.state, parts.keyring);
    this.#end = submissions.length;
  }

  /** Resolves after the commit. Answers are in order; submissions left without one go in the next batch. */
  async run(): Promise<BatchAnswer[]> {
    const locked = await this.#lock();
    const likely = this.#takeLatecomers(locked.contract);
    if (likely.length > 0) await this.loader.load(locked.contract, likely);
    await this.#calls.load(locked.transaction, this.submissions);
    for (;;) {
      const missing = await this.#decide(locked);
      if (missing.length === 0 || (this.loader.isOverBudget && this.#answers.length > 0)) break;
      // If the first submission alone needs more than the budget, it gets the batch to itself.
      if (this.loader.isOverBudget && this.#end > 1) this.#end = 1;
      else {
        // A load may log the migration of what it reads.
        if (!this.#hasDeferred) this.#logWaiting(locked);
        await this.loader.load(locked.contract, missing);
      }
    }
    const stored = await locked.records.finish();
    addStateRows(locked.transaction, this.loader.state, this.parts.keyring);
    this.#logWaiting(locked, stored);
    await this.#commit(locked);
    return this.#answers as BatchAnswer[];
  }

  /** Takes the lock, and in the same round trip loads what the submissions are likely to need. */
  async #lock(): Promise<Locked> {
    const { contracts, records } = this.parts;
    const { latest } = contracts;
    const likely = latest ? this.#likelyKeys(latest) : [];
    const assumed = this.loader.shouldPrefetch || likely.length > 0 ? latest : undefined;
    const loading = Promise.all([
      this.overlap.lock ?? LogTransaction.begin(this.connection),
      assumed && this.loader.prefetch(assumed, likely),
    ]);
    // The stamp must follow the prefetch, whose locks hold off DDL. A lone submission's takes several round trips.
    const stamp = assumed && !this.loader.isAlone ? contracts.stampOn(this.connection, assumed) : undefined;
    // If the prefetch fails, so does the stamp, and nobody awaits it.
    stamp?.catch(() => undefined);
    if (likely.length > 0) this.overlap.whileLoading();
    const [transaction] = await loading;
    const contract = await contracts.activeAs(transaction.contractId, transaction.activation, await stamp);
    this.loader.confirm(transaction, contract);
    const now = instantAt(transaction.nowMs);
    return { transaction, contract, now, records: records.writer(transaction, contract, this.loader) };
  }

  /** Replicas that write in turn would otherwise each split their callers over two batches. Returns the keys to load. */
  #takeLatecomers(contract: Contract): LoadKey[] {
    const first = this.submissions.length;
    if (this.#end < first) return [];
    this.overlap.takeLatecomers();
    this.#end = this.submissions.length;
    return this.#end > first && !this.loader.isOverBudget ? this.#likelyKeys(contract, first) : [];
  }

  #likelyKeys(contract: Contract, first = 0): LoadKey[] {
    if (!this.loader.shouldPrefetch && this.overlap.assumesNewKeys) return [];
    const now = instantAt(Date.now());
    const keys: LoadKey[] = [];
    for (const submission of this.#unanswered(first)) {
      if ('call' in submission) continue;
      for (const key of this.#decider.likelyKeys(submission, contract, now)) keys.push(key);
    }
    return keys;
  }

  /** Answers submissions in order, up to the first that lacks a key. Returns the keys that it and the rest lack. */
  async #decide(locked: Locked): Promise<LoadKey[]> {
    const { transaction, contract, now } = locked;
    const missing: LoadKey[] = [];
    for (const submission of this.#unanswered()) {
      if ('call' in submission) {
        // Its entry would come before those that wait.
        if (this.#hasDeferred) break;
        if (missing.length > 0) continue;
        this.#logWaiting(locked);
        this.#answers.push(this.#calls.apply(transaction, contract, submission));
        continue;
      }
      const attempt = this.#decider.attempt(submission, contract, now);
      if (attempt.kind === 'unloaded') {
        assert(attempt.keys.length > 0, 'Otherwise the next answer would go to this submission.');
        for (const key of attempt.keys) missing.push(key);
      } else if (missing.length === 0) {
        const answer = await this.#answer(locked, submission, attempt);
        if (answer?.kind === 'unlogged') this.#unlogged.push(this.#answers.length);
        if (answer) this.#answers.push(answer);
        if (this.wasCutShort) break;
      }
    }
    return missing;
  }

  /** Logs the decisions that have no entry yet. `stored` is given once all are made, with those that the database changed. */
  #logWaiting(locked: Locked, stored?: ReadonlyMap<Decision, Decision>): void {
    const { transaction, contract } = locked;
    const { keyring, database } = this.parts;
    const waiting = this.#unlogged.splice(0).map((place) => {
      const { submission, decision } = this.#answers[place] as Unlogged;
      return { place, submission, decision: stored?.get(decision) ?? decision };
    });
    waiting.forEach(({ decision }, at) => {
      addChangeRows(transaction, decision, { position: transaction.size + at, contract, keyring });
    });
    if (stored && waiting.length >= minSentAhead) transaction.sendAhead();
    const { payer } = database.clock;
    for (const { place, submission, decision } of waiting) {
      database.clock.enter(submission.account?.time);
      this.#answers[place] = this.#log(locked, submission, decision);
    }
    database.clock.enter(payer);
  }

  async #commit({ transaction, contract }: Locked): Promise<void> {
    this.#requests.addTo(transaction);
    this.#calls.addRows(transaction, this.parts.dueCalls);
    try {
      await this.connection.inOnePacket(() => {
        const committed = transaction.commit(this.loader.stampsAfter(transaction, contract));
        this.overlap.whileCommitting();
        return committed;
      });
      this.loader.keep(transaction, contract);
    } catch (error) {
      this.#calls.abandon();
      throw error;
    }
    this.#calls.announce(this.parts.dueCalls);
  }

  /** One pass over them, each in its caller's time. A submission that takes the pass beyond its time becomes the batch's last. */
  *#unanswered(first = this.#answers.length): Generator<Submission | CallChange> {
    const { clock } = this.parts.database;
    let deadlineMs: number | undefined;
    try {
      for (const [at, submission] of this.submissions.slice(first, this.#end).entries()) {
        const nowMs = clock.enter('request' in submission ? submission.account?.time : undefined);
        if (nowMs > (deadlineMs ??= nowMs + maxPassMs)) {
          this.#end = first + at;
          return;
        }
        yield submission;
      }
    } finally {
      clock.enter(undefined);
    }
  }

  /** `undefined` if the submission is left for the next batch. */
  async #answer(
    locked: Locked,
    submission: Submission,
    attempt: Exclude<Attempt, { kind: 'unloaded' }>,
  ): Promise<BatchAnswer | Unlogged | undefined> {
    if (attempt.kind === 'locked') return attempt;
    const logSize = locked.transaction.size;
    if (attempt.kind === 'undecided') return { ...attempt, logSize };
    if (attempt.kind === 'key_used') {
      const { payload, decision } = attempt.use;
      return submission.idempotency?.payloads.includes(payload)
        ? { kind: 'repeated', decision }
        : { kind: 'key_reused' };
    }
    if (attempt.kind === 'unchanged') return this.#repeat(locked, submission, attempt);

    const missing = this.#calls.awaited(locked.contract, submission, attempt, this.parts.dueCalls);
    if (missing) return { kind: 'undecided', missing, logSize };
    if (attempt.writes.length === 0) return this.#take(locked, submission, attempt);

    const result = await locked.records.write(attempt);
    switch (result.kind) {
      case 'stored':
        if (result.endsBatch) this.wasCutShort = true;
        return this.#take(locked, submission, result.decision);
      case 'deferred':
        return this.#take(locked, submission, attempt, result.writes);
      case 'refused':
        return this.#take(locked, submission, overrule(attempt, result.finding));
      case 'locked':
        return result;
      case 'next_batch':
        this.wasCutShort = true;
        return undefined;
    }
  }

  #repeat(locked: Locked, submission: Submission, { id, row }: Unchanged): Answer {
    // Unless the key is kept, a retry after the held proposal is approved would be a new proposal.
    if (this.#keepKey(locked, submission, id)) return { kind: 'repeated', decision: id, keptKey: true };
    return { kind: 'repeated', decision: id, row };
  }

  /** Shows the decision to the submissions that follow. */
  #take(locked: Locked, submission: Submission, decision: Decision, deferred?: readonly Write[]): Unlogged {
    this.#calls.track(locked.transaction, locked.contract, submission, decision);
    this.loader.state.apply(deferred ? { ...decision, writes: deferred } : decision);
    this.#keepKey(locked, submission, decision.id);
    this.#hasDeferred ||= deferred !== undefined;
    return { kind: 'unlogged', submission, decision };
  }

  #log(
    { transaction, contract, now }: Locked,
    { request, traceId, gathered }: Submission,
    decision: Decision,
  ): Answer {
    const { keyring } = this.parts;
    const position = transaction.size;
    this.#requests.note(transaction, decision, { position, contract, request, gathered });
    const leaf = logDecision(transaction, decision, { contract, traceId, keyring, request });
    const wouldCall = decision.dryRun ? decision.calls?.map(({ operation }) => operation) : undefined;
    const receipt = {
      leaf,
      records: decision.writes,
      unstored: decision,
      returned: decision.returned,
      wouldCall,
      contract,
      now,
    };
    return { kind: 'decided', receipt, row: decision.row };
  }

  /** False if the submission has no idempotency key. */
  #keepKey({ transaction, contract }: Locked, submission: Submission, decision: string): boolean {
    const key = this.#decider.idempotencyKey(submission, contract);
    const payload = submission.idempotency?.payloads[0];
    if (key === undefined || payload === undefined) return false;
    // One that was looked up may have a row that has expired.
    const part = this.loader.keyUses.has(key) ? 'idempotency' : 'newIdempotency';
    this.loader.keyUses.set(key, { payload, decision });
    const expires_at = new Date(transaction.nowMs + idempotencyLifetimeMs).toISOString();
    transaction.rows.add(part, { key, payload, decision, expires_at });
    return true;
  }
}
