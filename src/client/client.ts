import { CountersignError } from '../core/error.js';
import {
  undoInParts,
  type Activity,
  type ActivitySpan,
  type ActivityTotals,
  type UndoResult,
  type UndoTarget,
} from './activity.js';
import type {
  ActionName,
  Change,
  ContractTypes,
  Decision,
  EntityName,
  OfferedAction,
  OfferedQuery,
  Page,
  QueryAnswer,
  QueryName,
  QueryOf,
  RecordOf,
  ReturnsOf,
  Target,
} from './answers.js';
import { Conversation, type Message, type OpenedConversation, type Screened } from './conversation.js';
import { replayOn, type ReplayOptions, type ReplayReport } from './replay.js';
import { requireExact } from './exact-json.js';
import { backOffMs, pause, type ClientOptions, ApiClient, type RequestOptions } from './api-client.js';
import { erasureWaitMs, type Erasure, type ErasureTarget } from './erasure.js';

export interface CallOptions {
  readonly signal?: AbortSignal;
}

export interface ProposeOptions extends CallOptions {
  /** Default: a new one for this call and its retries. Give your own to be safe across a restart too. */
  readonly idempotencyKey?: string;
  /** Up to 60. If it is allowed, the answer waits this long for its calls to end, and holds their results. */
  readonly waitSeconds?: number;
}

export interface PageOptions extends CallOptions {
  readonly cursor?: string;
  /** Items in one request, up to 500. */
  readonly pageSize?: number;
}

export interface ConversationOptions<C extends ContractTypes = ContractTypes> extends CallOptions {
  /** The user's agent token. Keep it from the agent. */
  readonly token: string;
  /** By entity: the only records of it that the task is about. */
  readonly pins?: { readonly [E in EntityName<C>]?: string | readonly string[] };
  readonly roles?: readonly string[];
  readonly expiresInSeconds?: number;
}

/** The options cannot be left out where they must hold an `id`. */
export type ProposalArguments<
  C extends ContractTypes,
  A extends ActionName<C>,
> = C['actions'][A]['target'] extends { readonly id: string }
  ? [input: C['actions'][A]['input'], options: C['actions'][A]['target'] & ProposeOptions]
  : [input: C['actions'][A]['input'], options?: C['actions'][A]['target'] & ProposeOptions];

export type Filters<C extends ContractTypes, E extends EntityName<C>> = Partial<C['records'][E]> & {
  readonly id?: string;
};

/** Short, since a poll also waits for calls, and a slow call would delay the news of an approval. */
const longPollSeconds = 5;

/** A denial is a decision like any other. Only a request that gets no decision throws. */
export class Countersign<C extends ContractTypes = ContractTypes> {
  readonly #options: ClientOptions;
  readonly #api: ApiClient;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.#api = new ApiClient(options);
  }

  propose<A extends ActionName<C>>(
    action: A,
    ...[input, options]: ProposalArguments<C, A>
  ): Promise<Decision<C, ReturnsOf<C, A>>> {
    const {
      id,
      unset,
      signal,
      waitSeconds,
      idempotencyKey = crypto.randomUUID(),
    }: Target & ProposeOptions = options ?? {};
    return this.#api.request('POST', '/v1/proposals', {
      body: { action, id, input, unset },
      query: { wait: waitSeconds?.toString() },
      waitMs: (waitSeconds ?? 0) * 1000,
      idempotencyKey,
      signal,
    });
  }

  /** What `propose` would answer now. Nothing is written, held or sent. */
  dryRun<A extends ActionName<C>>(
    action: A,
    ...[input, options]: ProposalArguments<C, A>
  ): Promise<Decision<C, ReturnsOf<C, A>>> {
    const { id, unset, signal }: Target & CallOptions = options ?? {};
    return this.#api.request('POST', '/v1/proposals', {
      body: { action, id, input, unset, dry_run: true },
      signal,
    });
  }

  /** A decision's present state. */
  async decision(id: string, { signal }: CallOptions = {}): Promise<Decision<C>> {
    return this.#api.request('GET', `/v1/proposals/${segment(id)}`, { signal });
  }

  /** Resolves once the proposal is allowed or denied. Expiry denies it, so the wait has an end. */
  waitForApproval(id: string, options: CallOptions = {}): Promise<Decision<C>> {
    return this.#waitWhile(isPending, id, options);
  }

  /** Waits for any approval, and then until no call is queued. */
  waitForCalls(id: string, options: CallOptions = {}): Promise<Decision<C>> {
    return this.#waitWhile((decision) => isPending(decision) || hasQueuedCall(decision), id, options);
  }

  async approve(id: string, { signal }: CallOptions = {}): Promise<Decision<C>> {
    return this.#api.request('POST', `/v1/proposals/${segment(id)}/approve`, { body: {}, signal });
  }

  /** The proposer is told the `reason`. */
  async reject(
    id: string,
    { signal, reason }: CallOptions & { readonly reason?: string } = {},
  ): Promise<Decision<C>> {
    return this.#api.request('POST', `/v1/proposals/${segment(id)}/reject`, { body: { reason }, signal });
  }

  /** `undefined` if there is no such record that this token may read. */
  async read<E extends EntityName<C>>(
    entity: E,
    id: string,
    { signal }: CallOptions = {},
  ): Promise<RecordOf<C, E> | undefined> {
    // As a filter, since a URL's path cannot hold an id such as `..`.
    return (await this.page(entity, { id } as Filters<C, E>, { signal })).items[0];
  }

  async page<E extends EntityName<C>>(
    entity: E,
    filters: Filters<C, E> = {},
    options: PageOptions = {},
  ): Promise<Page<RecordOf<C, E>>> {
    return this.#api.request('GET', `/v1/records/${segment(entity)}`, paged(queryOf(filters), options));
  }

  async *list<E extends EntityName<C>>(
    entity: E,
    filters: Filters<C, E> = {},
    options: PageOptions = {},
  ): AsyncGenerator<RecordOf<C, E>, void> {
    yield* this.#api.items<RecordOf<C, E>>(
      `/v1/records/${segment(entity)}`,
      paged(queryOf(filters), options),
    );
  }

  /** Runs one of the contract's queries. */
  async query<Q extends QueryName<C>>(
    name: Q,
    input: QueryOf<C, Q>['input'],
    { signal }: CallOptions = {},
  ): Promise<QueryAnswer<QueryOf<C, Q>['item']>> {
    return this.#api.request('POST', `/v1/queries/${segment(name)}`, { body: { input }, signal });
  }

  /** The queries that this token may run. */
  queries(options: CallOptions = {}): Promise<OfferedQuery[]> {
    return this.#api.allItems('/v1/queries', paged({}, options));
  }

  /** Ends when it has caught up. Keep the last change's `cursor` to go on from there. */
  changes<E extends EntityName<C> = EntityName<C>>(
    options: PageOptions & { readonly entity?: E } = {},
  ): AsyncGenerator<Change<C, E>, void> {
    return this.#api.items('/v1/changes', paged({ entity: options.entity }, options));
  }

  /** Erases a record, or a user's requests and conversations, for good. It needs `audit.erase`, and a denial throws. */
  async erase(
    target: ErasureTarget<C>,
    { signal, dryRun }: CallOptions & { readonly dryRun?: boolean } = {},
  ): Promise<Erasure> {
    const body =
      'user' in target
        ? { user: target.user }
        : {
            entity: target.entity,
            id: target.id,
            keep_row: target.keepRow,
            lift_blocks: target.liftBlocks,
            texts: target.texts,
          };
    const answer = await this.#api.request<Erasure | Decision>('POST', '/v1/erasures', {
      body: { ...body, dry_run: dryRun },
      waitMs: erasureWaitMs,
      signal,
    });
    if ('outcome' in answer)
      throw new CountersignError('erasure_denied', answer.findings.map(({ message }) => message).join(' '));
    return answer;
  }

  /** Every decision of an agent, a user or a span, newest first. */
  activity(span: ActivitySpan = {}, options: PageOptions = {}): AsyncGenerator<Activity, void> {
    return this.#api.items('/v1/activity', paged({ ...span }, options));
  }

  activityTotals(span: ActivitySpan = {}, { signal }: CallOptions = {}): Promise<ActivityTotals> {
    return this.#api.request('GET', '/v1/activity/totals', { query: { ...span }, signal });
  }

  /** Takes back an agent's decisions, newest first. It is safe to call it again. */
  async undo(
    target: UndoTarget,
    { dryRun, signal }: CallOptions & { readonly dryRun?: boolean } = {},
  ): Promise<UndoResult> {
    // JSON would drop it, and widen the undo.
    const [unset] = Object.entries(target).find(([, value]) => value === undefined) ?? [];
    if (unset !== undefined) throw new CountersignError('invalid_filter', `"${unset}" needs a value.`);
    return undoInParts((body) => this.#api.request('POST', '/v1/undo', { body, signal }), {
      ...target,
      dry_run: dryRun,
    });
  }

  /** What this token may propose. */
  actions(options: CallOptions = {}): Promise<OfferedAction[]> {
    return this.#api.allItems('/v1/actions', paged({}, options));
  }

  /** What a contract of these files would have done to past traffic. It needs `contract.publish` and `audit.read`. */
  replay(
    files: readonly { readonly path: string; readonly text: string }[],
    options: ReplayOptions,
  ): Promise<ReplayReport> {
    return replayOn(this.#api, files, options);
  }

  /** For an orchestrator. If a lost answer makes it open two, the other expires unused. */
  async openConversation({
    token,
    pins = {},
    roles,
    expiresInSeconds,
    signal,
  }: ConversationOptions<C>): Promise<Conversation<Countersign<C>>> {
    // JSON would drop it, and leave the agent unpinned.
    const [unset] = Object.entries(pins).find(([, ids]) => ids === undefined) ?? [];
    if (unset !== undefined) throw new CountersignError('invalid_pin', `The pin "${unset}" needs an id.`);
    const body = { token, pins, roles, expires_in: expiresInSeconds };
    const opened = await this.#api.request<OpenedConversation>('POST', '/v1/conversations', { body, signal });
    return new Conversation(
      this.#api,
      opened,
      new Countersign<C>({ ...this.#options, token: opened.handle }),
    );
  }

  /** For an orchestrator: screens a text outside any conversation. `system` is a prompt that it must not repeat. */
  screen(message: Message & { readonly system?: string }, { signal }: CallOptions = {}): Promise<Screened> {
    return this.#api.request<Screened>('POST', '/v1/screen', { body: { ...message }, signal });
  }

  async #waitWhile(
    isOpen: (decision: Decision<C>) => boolean,
    id: string,
    { signal }: CallOptions,
  ): Promise<Decision<C>> {
    const longPoll = { query: { wait: String(longPollSeconds) }, waitMs: longPollSeconds * 1000, signal };
    let decision = await this.decision(id, { signal });
    for (let count = 0; !decision.dry_run && isOpen(decision); count++) {
      // A service that is stopping answers at once.
      if (count > 0) await pause(backOffMs(0), signal);
      decision = await this.#api.request('GET', `/v1/proposals/${segment(id)}`, longPoll);
    }
    return decision;
  }
}

function paged(query: RequestOptions['query'], { cursor, pageSize, signal }: PageOptions): RequestOptions {
  return { query: { ...query, cursor, limit: pageSize?.toString() }, signal };
}

function isPending({ outcome }: Pick<Decision, 'outcome'>): boolean {
  return outcome === 'pending';
}

function hasQueuedCall({ calls = [] }: Pick<Decision, 'calls'>): boolean {
  return calls.some(({ state }) => state === 'queued');
}

function segment(text: string): string {
  if (/^\.{0,2}$/.test(text))
    throw new CountersignError('invalid_name', 'An id or entity is empty, or only dots.');
  return encodeURIComponent(text);
}

/** Dropping a filter whose value is missing would widen the list. */
function queryOf(filters: object): Record<string, string> {
  requireExact(filters);
  return Object.fromEntries(
    Object.entries(filters).map(([name, value]: [string, unknown]) => {
      if (!['string', 'number', 'bigint', 'boolean'].includes(typeof value))
        throw new CountersignError('invalid_filter', `The filter "${name}" needs a single value.`);
      return [name === 'limit' || name === 'cursor' ? `data.${name}` : name, String(value)];
    }),
  );
}
