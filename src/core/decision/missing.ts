/**
 * `decide()` does no I/O. When it lacks something it answers `undecided` and says what; its caller
 * gets that, and asks again. Every caller, from the server to `countersign test`, runs this one loop.
 */
import type { ConnectorOperation, Contract } from '../contract/contract.js';
import { merged, type Recollection, type Sought } from '../provenance/provenance.js';
import type { Values } from '../values/value.js';
import type { StateKey } from './state/state.js';

export interface Undecided<M extends Missing = Missing> {
  readonly kind: 'undecided';
  readonly missing: M;
}

/** Only keys are got under the lock. The others are asked for once no key is missing. */
export type Missing = MissingKeys | MissingConversation | MissingFacts | CallsUnderWay;

/** Load these into the `State`. */
export interface MissingKeys {
  readonly kind: 'keys';
  readonly keys: readonly StateKey[];
}

/** Look these values up in the conversation, for `Gathered.addConversation`. */
export interface MissingConversation {
  readonly kind: 'conversation';
  readonly conversation: string;
  readonly values: readonly Sought[];
}

/** Fetch these from their connectors, for `Gathered.addFact`. */
export interface MissingFacts {
  readonly kind: 'facts';
  readonly facts: readonly FactRequest[];
}

/**
 * Calls about these subjects may have changed the facts. Wait until they end, and gather afresh.
 * The store says this of a decision, since only it knows which calls are under way.
 */
export interface CallsUnderWay {
  readonly kind: 'calls';
  readonly subjects: readonly string[];
}

export interface FactRequest {
  /** The same for the same question. */
  readonly key: string;
  readonly contract: Contract;
  readonly operation: ConnectorOperation;
  readonly args: Values;
}

export function undecided<M extends Missing>(missing: M): Undecided<M> {
  return { kind: 'undecided', missing };
}

export function missingKeys(keys: readonly StateKey[]): Undecided<MissingKeys> {
  return undecided({ kind: 'keys', keys });
}

/** The keys that a result asks for, if any. */
export function keysMissing(
  result: Undecided | { readonly kind: 'decided' | 'unchanged' },
): readonly StateKey[] {
  return result.kind === 'undecided' && result.missing.kind === 'keys' ? result.missing.keys : [];
}

/** What has been found out for one request, outside the lock. */
export class Gathered {
  /** By `FactRequest.key`: the answer, or `null` if the fetch failed. */
  readonly facts = new Map<string, Values | null>();
  conversation: Recollection | undefined;

  addFact({ key }: Pick<FactRequest, 'key'>, answer: Values | null): void {
    this.facts.set(key, answer);
  }

  addConversation(answer: Recollection): void {
    this.conversation = merged(this.conversation, answer);
  }
}

/**
 * Gives the same ids in every attempt at one request. A missing key may hold the id of a new record,
 * and would never be loaded if that id were drawn afresh each time.
 */
export class StableIds {
  readonly #drawn: string[] = [];

  constructor(private readonly newId: () => string) {}

  /** The `newId` of one attempt. */
  rewound(): () => string {
    let next = 0;
    return () => (this.#drawn[next++] ??= this.newId());
  }
}
