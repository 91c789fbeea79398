/** What one erasure covers. Both kinds answer the same questions, so one walk through the tables serves both. */
import type { Contract } from '../../core/contract/contract.js';
import { referencesIn } from '../../core/contract/references.js';
import { readValue } from '../../core/contract/field-value.js';
import type { Identity } from '../../core/decision/actor.js';
import type { Proposal } from '../../core/decision/decision.js';
import { recordKey } from '../../core/decision/state/state.js';
import type { ErasedRecord } from '../records/erasure-rows.js';
import { Phrases } from './phrases.js';
import { JsonNumber } from '../../core/values/json.js';

export interface Coverage {
  /** The decisions that it is known to cover before anything is searched. */
  readonly decisions: ReadonlySet<string>;
  /** Of a user: the subjects and user names that they are known by so far. Of a record, none. */
  readonly subjects: ReadonlySet<string>;
  readonly userNames: ReadonlySet<string>;
  coversIdentity(identity: Identity): boolean;
  coversProposal(proposal: Proposal): boolean;
  /** Any values, at any depth. */
  coversValue(value: unknown): boolean;
  coversPins(pins: Readonly<Record<string, readonly string[]>>): boolean;
}

/** A user is named by their subject or their user name. Each token that has the one gives the other. */
export class UserCoverage implements Coverage {
  readonly decisions = new Set<string>();
  readonly subjects: Set<string>;
  readonly userNames: Set<string>;

  constructor(private readonly user: string) {
    this.subjects = new Set([user]);
    this.userNames = new Set([user]);
  }

  coversIdentity({ subject, userName }: Pick<Identity, 'subject' | 'userName'>): boolean {
    if (subject !== this.user && userName !== this.user) return false;
    this.subjects.add(subject);
    this.userNames.add(userName);
    return true;
  }

  coversProposal = (): boolean => false;
  coversValue = (): boolean => false;
  coversPins = (): boolean => false;
}

/** Claims that every token of an issuer or a client shares. */
const sharedClaims = new Set(['iss', 'aud', 'azp', 'client_id', 'scope', 'scp', 'typ']);
const memberName = /^[a-z$][a-zA-Z_]*$/;

export class RecordCoverage implements Coverage {
  readonly subjects = new Set<string>();
  readonly userNames = new Set<string>();
  readonly #phrases: Phrases;
  readonly #entities: ReadonlySet<unknown>;
  /** Its `recordKey`s. Its bare id may as well be another entity's, or a word that an agent chose. */
  readonly #names: ReadonlySet<string>;

  constructor(
    private readonly contract: Contract,
    private readonly record: ErasedRecord,
    phrases: Iterable<string>,
    readonly decisions: ReadonlySet<string>,
  ) {
    const { id, names } = record;
    this.#phrases = new Phrases(phrases);
    this.#entities = new Set(names.map(({ entity }) => entity));
    this.#names = new Set(names.map(({ entity }) => recordKey(entity, id)));
  }

  coversIdentity({ claims, conversation }: Identity): boolean {
    const own = Object.entries(claims).filter(
      ([name, value]) => typeof value === 'string' && !sharedClaims.has(name),
    );
    return this.coversValue(own.map(([, value]) => value)) || this.coversPins(conversation?.pins ?? {});
  }

  coversProposal({ action: name, id, input }: Proposal): boolean {
    if (id === this.record.id && this.#entities.has(name.split('.')[0])) return true;
    if (this.coversValue(input)) return true;
    const action = this.contract.actions.get(name);
    const fields = action && (action.kind === 'named' ? action.input : action.entity).fields;
    return Object.entries(input).some(([field, json]) => {
      const shape = fields?.get(field)?.shape;
      return shape !== undefined && this.coversValue(referencesIn(shape, readValue(shape, json)));
    });
  }

  coversValue(value: unknown): boolean {
    if (typeof value === 'string') return this.#names.has(value) || this.#phrases.areIn(value);
    if (value instanceof JsonNumber) return this.#phrases.areIn(value.text);
    if (typeof value !== 'object' || value === null) return false;
    if (Array.isArray(value) || value instanceof Map)
      return [...value].some((item) => this.coversValue(item));
    const { entity, id } = value as Record<string, unknown>;
    if (this.#entities.has(entity) && id === this.record.id) return true;
    return Object.entries(value).some(
      ([name, member]) => (!memberName.test(name) && this.coversValue(name)) || this.coversValue(member),
    );
  }

  coversPins(pins: Readonly<Record<string, readonly string[]>>): boolean {
    return Object.entries(pins).some(
      ([entity, ids]) => this.#entities.has(entity) && ids.includes(this.record.id),
    );
  }
}
