import type { QueryConfig, QueryResult } from 'pg';
import type { Contract } from '../../core/contract/contract.js';
import { actorOf } from '../../core/decision/actor.js';
import { likelyKeys } from '../../core/decision/decide.js';
import type { Decision } from '../../core/decision/decision.js';
import type { DecisionContext } from '../../core/decision/draft.js';
import { keysMissing, StableIds, undecided } from '../../core/decision/missing.js';
import { decideRequest, undecidable, type Request } from '../../core/decision/request.js';
import { State } from '../../core/decision/state/state.js';
import { instantAt } from '../../core/values/instant.js';
import type { Logger } from '../../server/platform/telemetry/logger.js';
import { CallChanges, type CallAnswer, type CallChange, type DueCalls } from '../calls/call-changes.js';
import type { CarriedState } from './state-cache.js';
import type { ContractStore } from '../contracts/contract-store.js';
import { fingerprintHash } from '../approvals/held-rows.js';
import { idempotencyKeyOf, idempotencyLifetimeMs } from './idempotency.js';
import type { Keyring } from '../keys/keyring.js';
import { Load, type Answered } from './load.js';
import { logDecision } from './log-decision.js';
import { LogTransaction } from '../transaction/log-transaction.js';
import { newId } from './new-id.js';
import { addStateRows } from './state-rows.js';
import type { Answer, Submission } from './submission.js';
import type { WriterConnection } from '../postgres/writer-connection.js';

// These only share out the work. `decide()` bounds what one proposal reads, so none of them sways a verdict.
const maxSharedRounds = 16;
/** Far longer than a full batch of ordinary decisions takes. */
const maxPassMs = 50;
/** Of records and held proposals. A small proposal can name large ones, so its own size says nothing. */
const maxSharedBytes = 1024 * 1024;
/** Of one load, for a submission that has its batch to itself. */
const maxLoadBytes = 4 * 1024 * 1024;

type Undecided = Extract<Answer, { kind: 'undecided' }>;
type Attempt =
  Exclude<Answer, Undecided> | Omit<Undecided, 'logSize'> | { readonly kind: 'unloaded' } | Ready | Joining;

interface Ready {
  readonly kind: 'ready';
  readonly decision: Decision;
  readonly key: string | undefined;
}

/** The same proposal is held already, and this one brings a key of its own. */
interface Joining {
  readonly kind: 'joining';
  readonly decision: string;
  readonly key: string;
}

export interface BatchParts {
  readonly contracts: ContractStore;
  readonly keyring: Keyring;
  readonly logger: Logger;
  readonly dueCalls?: DueCalls;
}

/** How a batch overlaps its neighbours. */
interface Overlap {
  /** Its lock, if that was asked for right behind the last commit. */
  readonly locked?: Promise<[LogTransaction, ...unknown[]]>;
  /** Called once its commit has been sent. */
  readonly whileCommitting: () => void;
}

/** The connection runs statements in order, so the reads still follow the lock. */
async function withReads(
  locked: NonNullable<Overlap['locked']>,
  connection: WriterConnection,
  reads: QueryConfig[],
): Promise<[LogTransaction, QueryResult?]> {
  const [[transaction], [loaded]] = await Promise.all([locked, connection.send(...reads)]);
  return [transaction, loaded];
}

/** One transaction: lock, load by key, decide each in turn, write all, commit. */
export class Batch {
  readonly #state: State;
  readonly #answered = new Map<string, Answered | null>();
  readonly #answers: (Answer | CallAnswer)[] = [];
  readonly #calls: CallChanges;
  readonly #keyedHash: DecisionContext['keyedHash'];
  #load = new Load();
  /** The ids that each undecided submission has drawn so far. */
  readonly #drawnIds = new Map<Request, StableIds>();
  #rounds = 0;
  #loadableBytes = maxSharedBytes;
  /** Submissions from here on are left for a later batch. */
  #end: number;

  constructor(
    private readonly submissions: readonly (Submission | CallChange)[],
    private readonly parts: BatchParts,
    private readonly carried: CarriedState,
  ) {
    this.#state = new State(carried);
    this.#keyedHash = fingerprintHash(parts.keyring);
    this.#end = submissions.length;
    this.#calls = new CallChanges(this.#state, parts.keyring);
  }

  /** Resolves after the commit. Answers are in order; submissions left without one go in the next batch. */
  async run(
    connection: WriterConnection,
    { locked, whileCommitting }: Overlap,
  ): Promise<(Answer | CallAnswer)[]> {
    const { contracts, keyring } = this.parts;
    // Asking which keys are needed decides nothing, so the first load can travel with the lock.
    const { latest } = contracts;
    const filled = {
      state: this.#state,
      answered: this.#answered,
      pastMeterEndsMs: new Map<string, number>(),
    };
    const about = instantAt(Date.now());
    this.carried.anticipate(Date.now());
    for (const submission of this.#pass())
      if (latest && 'request' in submission) this.#foresee(submission, latest, about);
    const reads = this.#load.statements(this.#loadableBytes);
    const [transaction, loaded] = locked
      ? await withReads(locked, connection, reads)
      : await LogTransaction.begin(connection, ...reads);
    this.carried.confirm(transaction.head, transaction.nowMs);
    this.#loadableBytes -= this.#load.fill(loaded, filled, keyring);
    await this.#calls.load(transaction, this.submissions);

    const contract = await contracts.activeAs(transaction.contractId, transaction.activation);
    while (!this.#advance(transaction, contract)) {
      if (this.#loadableBytes <= 0 || ++this.#rounds > maxSharedRounds) {
        if (this.#answers.length > 0) break;
        // The first submission needs more than a batch may share, and has this one to itself.
        this.#loadableBytes = maxLoadBytes;
        if (this.#end > 1) {
          this.#end = 1;
          continue;
        }
      }
      const [more] = await connection.send(...this.#load.statements(this.#loadableBytes));
      this.#loadableBytes -= this.#load.fill(more, filled, keyring);
    }

    addStateRows(transaction, contract, this.#state, keyring);
    this.#calls.addRows(transaction);
    const committed = transaction.commit();
    whileCommitting();
    await committed;
    this.carried.keep(transaction.head, this.#state, filled.pastMeterEndsMs);
    this.#calls.announce(this.parts.dueCalls);
    return this.#answers;
  }

  /** The unanswered submissions. One that takes a pass beyond its time becomes the batch's last. */
  *#pass(): Generator<Submission | CallChange> {
    const deadlineMs = performance.now() + maxPassMs;
    let end = this.#answers.length;
    for (const submission of this.submissions.slice(end, this.#end)) {
      yield submission;
      end++;
      if (performance.now() > deadlineMs) break;
    }
    this.#end = end;
  }

  /** Settles submissions in order up to the first that needs more, then only collects the others' needs. */
  #advance(transaction: LogTransaction, contract: Contract): boolean {
    const now = instantAt(transaction.nowMs);
    this.#load = new Load();
    let blocked = false;
    for (const submission of this.#pass()) {
      if ('call' in submission) {
        if (!blocked) this.#answers.push(this.#calls.apply(transaction, contract.id, submission));
        continue;
      }
      const attempt = this.#attempt(submission, contract, now);
      if (attempt.kind === 'unloaded') blocked = true;
      else if (blocked) continue;
      else if (attempt.kind === 'undecided') this.#answers.push({ ...attempt, logSize: transaction.size });
      else if (attempt.kind === 'joining') {
        this.#keepKey(transaction, submission, attempt.key, attempt.decision);
        this.#answers.push({ kind: 'repeated', decision: attempt.decision, keptKey: true });
      } else if (attempt.kind !== 'ready') this.#answers.push(attempt);
      else this.#answers.push(this.#settle(transaction, contract, now, submission, attempt));
    }
    return !blocked;
  }

  #foresee(submission: Submission, contract: Contract, now: string): void {
    const { request, idempotency } = submission;
    const actor = request.kind === 'propose' && actorOf(contract, request.identity);
    const needs = actor && likelyKeys(contract, actor, request.proposal, this.#state, { now, newId });
    if (!needs) {
      this.#attempt(submission, contract, now);
      return;
    }
    for (const need of needs) this.#load.add(need.table, need.key);
    if (idempotency)
      this.#load.add('idempotency', idempotencyKeyOf(this.parts.keyring, actor, idempotency.key));
  }

  #attempt(submission: Submission, contract: Contract, now: string): Attempt {
    const { request, idempotency, gathered, obstacle } = submission;
    const { identity } = request;
    const key =
      idempotency &&
      identity &&
      idempotencyKeyOf(this.parts.keyring, actorOf(contract, identity), idempotency.key);
    const earlier = key === undefined ? null : this.#answered.get(key);
    if (earlier) {
      const same = idempotency?.payloads.includes(earlier.payload);
      return same ? { kind: 'repeated', decision: earlier.decision } : { kind: 'key_reused' };
    }
    if (key !== undefined && earlier === undefined) this.#load.add('idempotency', key);
    const decision = obstacle
      ? undecidable(contract, request, this.#state, { now, newId }, obstacle)
      : this.#decide(contract, request, { now, gathered });
    // Unless its key is kept, a retry after the approval would be a new proposal.
    if (decision.kind === 'unchanged' && key !== undefined)
      return earlier === undefined ? { kind: 'unloaded' } : { kind: 'joining', decision: decision.id, key };
    if (decision.kind === 'unchanged') return { kind: 'repeated', decision: decision.id, row: decision.row };
    if (decision.kind === 'decided') {
      if (earlier === undefined) return { kind: 'unloaded' };
      const outdated = this.#calls.outdatedSubjects(submission, decision);
      return outdated.length > 0
        ? undecided({ kind: 'calls', subjects: outdated })
        : { kind: 'ready', decision, key };
    }
    const { missing } = decision;
    if (missing.kind !== 'keys' && earlier === null) return undecided(missing);
    for (const need of keysMissing(decision)) this.#load.add(need.table, need.key);
    return { kind: 'unloaded' };
  }

  /** A fault in deciding one request is a logged denial, and leaves its neighbours alone. */
  #decide(
    contract: Contract,
    request: Request,
    given: Omit<DecisionContext, 'newId'>,
  ): ReturnType<typeof decideRequest> {
    const ids = this.#drawnIds.get(request) ?? new StableIds(newId);
    const context = { ...given, keyedHash: this.#keyedHash, newId: ids.rewound() };
    try {
      const decision = decideRequest(contract, request, this.#state, context);
      if (decision.kind === 'undecided') this.#drawnIds.set(request, ids);
      return decision;
    } catch (error) {
      this.parts.logger.error({ err: error }, 'a request could not be decided');
      return undecidable(contract, request, this.#state, context);
    }
  }

  #keepKey(
    { rows, nowMs }: LogTransaction,
    { idempotency }: Submission,
    key: string,
    decision: string,
  ): void {
    const payload = idempotency?.payloads[0];
    if (payload === undefined) return;
    const answered = { payload, decision };
    this.#answered.set(key, answered);
    rows.add('idempotency', { key, ...answered, expires_at: new Date(nowMs + idempotencyLifetimeMs) });
  }

  #settle(
    transaction: LogTransaction,
    contract: Contract,
    now: string,
    submission: Submission,
    { decision, key }: Ready,
  ): Answer {
    const { request, traceId } = submission;
    const leaf = logDecision(transaction, decision, {
      contract,
      traceId,
      keyring: this.parts.keyring,
      request,
    });
    this.#calls.track(transaction, contract, submission, decision);
    this.#state.apply(decision);
    this.#drawnIds.delete(request);
    if (key !== undefined) this.#keepKey(transaction, submission, key, decision.id);
    const wouldCall = decision.dryRun ? decision.calls?.map(({ operation }) => operation) : undefined;
    const receipt = { leaf, records: decision.writes, wouldCall, contract, now };
    return { kind: 'decided', receipt, row: decision.row };
  }
}
