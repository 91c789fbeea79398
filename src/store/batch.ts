import type { Contract } from '../contract/contract.js';
import { actorOf, type Actor } from '../decision/actor.js';
import { decide } from '../decision/decide.js';
import { undecidable } from '../decision/conclude.js';
import type { Decision, Proposal } from '../decision/decision.js';
import { State, type Need } from '../decision/state.js';
import { instantAt } from '../expression/instant.js';
import type { Logger } from '../telemetry/logger.js';
import type { ContractStore } from './contract-store.js';
import { idempotencyKeyOf, idempotencyLifetimeMs } from './idempotency.js';
import type { Keyring } from './keyring.js';
import { Load, type Answered } from './load.js';
import { leafOf, logDecision } from './log-decision.js';
import { LogTransaction } from './log-transaction.js';
import { newId } from './new-id.js';
import { addRecordRows } from './record-rows.js';
import type { Answer, Submission } from './submission.js';
import type { WriterConnection } from './writer-connection.js';

/** Far more than the longest chain of references that an expression can follow. */
const maxLoadRounds = 64;

type Attempt = Answer | { readonly kind: 'unloaded' } | Ready;

interface Ready {
  readonly kind: 'ready';
  readonly decision: Decision;
  readonly actor: Actor;
  readonly key: string | undefined;
}

/** One transaction: lock, load by key, decide each in turn, write all, commit. */
export class Batch {
  readonly #state = new State();
  readonly #answered = new Map<string, Answered | null>();
  readonly #totals = new Map<string, string>();
  readonly #answers: Answer[] = [];
  #load = new Load();
  #rounds = 0;

  constructor(
    private readonly submissions: readonly Submission[],
    private readonly parts: {
      readonly contracts: ContractStore;
      readonly keyring: Keyring;
      readonly logger: Logger;
    },
  ) {}

  /** Resolves after the commit. Answers are in order; submissions left without one go in the next batch. */
  async run(connection: WriterConnection): Promise<Answer[]> {
    // Asking which keys are needed decides nothing, so the first load can travel with the lock.
    const { latest } = this.parts.contracts;
    if (latest)
      for (const submission of this.submissions) this.#attempt(submission, latest, instantAt(Date.now()));
    const [transaction, loaded] = await LogTransaction.begin(connection, ...this.#load.statements());
    this.#load.fill(loaded, this.#state, this.#answered);

    const contract = await this.parts.contracts.activeAs(transaction.contractId);
    while (!this.#advance(transaction, contract)) {
      const [more] = await connection.send(...this.#load.statements());
      this.#load.fill(more, this.#state, this.#answered);
      if (++this.#rounds >= maxLoadRounds && this.#answers.length > 0) break;
    }

    addRecordRows(transaction.rows, contract, this.#state.uncommitted);
    for (const [key, amount] of this.#totals) transaction.rows.add('totals', { key, amount });
    await transaction.commit();
    return this.#answers;
  }

  /** Settles submissions in order up to the first that needs more, then only collects the others' needs. */
  #advance(transaction: LogTransaction, contract: Contract): boolean {
    const now = instantAt(transaction.nowMs);
    this.#load = new Load();
    let blocked = false;
    for (const submission of this.submissions.slice(this.#answers.length)) {
      const attempt = this.#attempt(submission, contract, now);
      if (attempt.kind === 'unloaded') blocked = true;
      else if (blocked) continue;
      else if (attempt.kind !== 'ready') this.#answers.push(attempt);
      else this.#answers.push(this.#settle(transaction, contract, now, submission, attempt));
    }
    return !blocked;
  }

  #attempt({ identity, proposal, idempotency }: Submission, contract: Contract, now: string): Attempt {
    const actor = actorOf(contract, identity);
    const key = idempotency && idempotencyKeyOf(this.parts.keyring, actor, idempotency.key);
    const earlier = key === undefined ? null : this.#answered.get(key);
    if (earlier) {
      const same = earlier.payload === idempotency?.payload;
      return same ? { kind: 'repeated', decision: earlier.decision } : { kind: 'key_reused' };
    }
    if (key !== undefined && earlier === undefined) this.#load.add('idempotency', key);
    const decision = this.#decide(contract, actor, proposal, now);
    if (!('needs' in decision)) {
      return earlier === undefined ? { kind: 'unloaded' } : { kind: 'ready', decision, actor, key };
    }
    for (const need of decision.needs) this.#load.add(need.table, need.key);
    return { kind: 'unloaded' };
  }

  /** A fault in deciding one proposal is a logged denial, and leaves its neighbours alone. */
  #decide(
    contract: Contract,
    actor: Actor,
    proposal: Proposal,
    now: string,
  ): Decision | { needs: readonly Need[] } {
    try {
      const decision = decide(contract, actor, proposal, this.#state, { now, newId });
      if (!('needs' in decision) || this.#rounds < maxLoadRounds) return decision;
    } catch (error) {
      this.parts.logger.error({ err: error }, 'a proposal could not be decided');
    }
    return undecidable(contract.actions.get(proposal.action)?.name ?? null);
  }

  #settle(
    transaction: LogTransaction,
    contract: Contract,
    now: string,
    submission: Submission,
    { decision, actor, key }: Ready,
  ): Answer {
    const leaf = leafOf(decision, submission, actor, {
      at: transaction.at,
      contract: contract.id,
      keyring: this.parts.keyring,
    });
    logDecision(transaction, leaf, decision);
    if (!submission.proposal.dryRun) {
      this.#state.apply(decision);
      for (const [total, amount] of decision.totals) this.#totals.set(total, amount);
    }
    if (key !== undefined && submission.idempotency) {
      const answered = { payload: submission.idempotency.payload, decision: leaf.decision };
      this.#answered.set(key, answered);
      const expiry = new Date(transaction.nowMs + idempotencyLifetimeMs);
      transaction.rows.add('idempotency', { key, ...answered, expires_at: expiry });
    }
    return { kind: 'decided', receipt: { leaf, records: decision.writes, contract, actor, now } };
  }
}
