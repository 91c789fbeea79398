import type { Contract } from '../../core/contract/contract.js';
import { actorOf } from '../../core/decision/actor.js';
import { likelyKeys } from '../../core/decision/decide.js';
import type { Decision, Unchanged } from '../../core/decision/decision.js';
import type { DecisionContext } from '../../core/decision/draft.js';
import {
  keysMissing,
  StableIds,
  type Missing,
  type MissingConversation,
  type MissingKeys,
  type Undecided,
} from '../../core/decision/missing.js';
import { decideRequest, undecidable, type Request } from '../../core/decision/request.js';
import { State } from '../../core/decision/state/state.js';
import { instantAt } from '../../core/values/instant.js';
import { fingerprintHash } from '../approvals/held-rows.js';
import type { Keyring } from '../keys/keyring.js';
import type { Logger } from '../telemetry.js';
import { idempotencyKeyOf } from './idempotency.js';
import type { KeyUse, LoadKey } from './load.js';
import type { Loader } from './loader.js';
import { newId } from './new-id.js';
import type { StateCache } from './state-cache.js';
import type { Submission } from './submission.js';

/** What comes of a submission, on what has been loaded so far. */
export type Attempt =
  | Decision
  | Unchanged
  | Undecided<Exclude<Missing, MissingKeys>>
  | { readonly kind: 'key_used'; readonly use: KeyUse }
  | { readonly kind: 'locked' }
  | { readonly kind: 'unloaded'; readonly keys: readonly LoadKey[] };

/** Puts one batch's submissions to `decide()`. It writes nothing, so a submission may be tried any number of times. */
export class Decider {
  readonly #keyedHash: DecisionContext['keyedHash'];
  readonly #keys = new Map<Submission, { contract: Contract; key: string }>();
  readonly #ids = new Map<Submission, StableIds>();

  constructor(
    private readonly loader: Loader,
    private readonly keyring: Keyring,
    private readonly logger: Logger,
    private readonly assumesNewKeys: boolean,
  ) {
    this.#keyedHash = fingerprintHash(keyring);
  }

  /** The keys to prefetch. No verdict depends on them. */
  likelyKeys(submission: Submission, contract: Contract, now: string): readonly LoadKey[] {
    if (!this.loader.shouldPrefetch) return withIdempotencyKey([], this.idempotencyKey(submission, contract));
    const { request } = submission;
    const keys =
      request.kind === 'propose' &&
      likelyKeys(contract, actorOf(contract, request.identity), request.proposal, this.loader.state, {
        now,
        newId,
      });
    if (keys) return withIdempotencyKey(keys, this.idempotencyKey(submission, contract));
    const attempt = this.attempt(submission, contract, now);
    return attempt.kind === 'unloaded' ? attempt.keys : [];
  }

  attempt(submission: Submission, contract: Contract, now: string): Attempt {
    const key = this.idempotencyKey(submission, contract);
    const use = key === undefined ? null : this.loader.keyUses.get(key);
    if (use) return { kind: 'key_used', use };
    const { obstacle } = submission;
    const result = obstacle
      ? this.deny(submission, contract, now, obstacle)
      : this.#decide(submission, contract, now);
    // The commit fails if the key is not new. That protects only a decision, and only one that cannot be made to wait.
    const isAssumed =
      this.assumesNewKeys &&
      result.kind === 'decided' &&
      !result.calls?.length &&
      !submission.facts?.readings.length;
    if (use === undefined && !isAssumed)
      return { kind: 'unloaded', keys: withIdempotencyKey(this.#loadable(keysMissing(result)), key) };
    if (result.kind !== 'undecided') return result;
    const { missing } = result;
    if (missing.kind !== 'keys') return { kind: 'undecided', missing };
    // Some keys are only foreseen, so a hindrance counts once all else is loaded. The first key is always needed.
    const keys = this.#loadable(missing.keys);
    const hindrance = keys.length === 0 && missing.keys[0] && this.loader.hindranceOf(missing.keys[0]);
    if (!hindrance) return { kind: 'unloaded', keys };
    if (hindrance.kind === 'refused') return this.deny(submission, contract, now, hindrance.finding);
    return this.#outOfReach(submission, contract, now, missing.keys) ?? { kind: 'locked' };
  }

  /** A locked record that the caller may not reach is denied at once, since a wait would show that it exists. */
  #outOfReach(
    submission: Submission,
    contract: Contract,
    now: string,
    keys: readonly LoadKey[],
  ): Decision | undefined {
    if (submission.request.kind !== 'propose') return undefined;
    const state = new State(this.loader.state);
    for (const key of keys) {
      const hindrance = this.loader.hindranceOf(key);
      if (hindrance?.kind === 'locked' && hindrance.committed)
        state.set('records', key.key, hindrance.committed);
    }
    const result = this.#decide(submission, contract, now, state);
    if (result.kind !== 'decided' || result.outcome !== 'denied') return undefined;
    return result.findings.some(({ stage, rule }) => stage === 'authz' || rule === 'reference')
      ? result
      : undefined;
  }

  /** A denial for a reason that lies outside the contract. With no finding, the reason is a fault. */
  deny(
    { request }: Submission,
    contract: Contract,
    now: string,
    finding?: Submission['obstacle'],
  ): Decision | Unchanged {
    return undecidable(contract, request, this.loader.state, { now, newId }, finding);
  }

  /** As it is stored: each caller has keys of its own. */
  idempotencyKey(submission: Submission, contract: Contract): string | undefined {
    const {
      request: { identity },
      idempotency,
    } = submission;
    if (!idempotency || !identity) return undefined;
    const known = this.#keys.get(submission);
    if (known?.contract === contract) return known.key;
    const key = idempotencyKeyOf(this.keyring, actorOf(contract, identity), idempotency.key);
    this.#keys.set(submission, { contract, key });
    return key;
  }

  #loadable(keys: readonly LoadKey[]): readonly LoadKey[] {
    return keys.filter((key) => !this.loader.hindranceOf(key));
  }

  /** A fault in deciding one request is a logged denial, and leaves its neighbours alone. */
  #decide(
    submission: Submission,
    contract: Contract,
    now: string,
    state = this.loader.state,
  ): ReturnType<typeof decideRequest> {
    const { request, gathered } = submission;
    const ids = this.#ids.get(submission) ?? new StableIds(newId);
    const context = { now, gathered, keyedHash: this.#keyedHash, newId: ids.rewound() };
    try {
      const result = decideRequest(contract, request, state, context);
      if (result.kind === 'undecided') this.#ids.set(submission, ids);
      return result;
    } catch (error) {
      this.logger.error({ err: error }, 'a request could not be decided');
      return this.deny(submission, contract, now);
    }
  }
}

/** Tries a proposal on what an earlier batch left, outside the lock. No verdict depends on it. */
export function likelyQuestion(
  contract: Contract,
  request: Request,
  cache: StateCache,
  keyring: Keyring,
): MissingConversation | undefined {
  if (request.kind !== 'propose' || !request.identity.conversation) return undefined;
  const context = { now: instantAt(Date.now()), newId, keyedHash: fingerprintHash(keyring) };
  try {
    const result = decideRequest(contract, request, new State(cache), context);
    return result.kind === 'undecided' && result.missing.kind === 'conversation' ? result.missing : undefined;
  } catch {
    // Its batch meets the same fault, and logs it.
    return undefined;
  }
}

function withIdempotencyKey(keys: readonly LoadKey[], key: string | undefined): readonly LoadKey[] {
  return key === undefined ? keys : [...keys, { table: 'idempotency', key }];
}
