import { maxWrittenCharacters } from '../contract/bounds.js';
import type { CallEffect } from '../contract/connector.js';
import type { Action, ActionEffect, Contract } from '../contract/contract.js';
import type { Reference } from '../contract/references.js';
import type { Context } from '../expression/expression.js';
import { HiddenRecords } from '../expression/hidden-records.js';
import { charactersOf, isUnfit, type Value } from '../values/value.js';
import { pinnedIds, type Actor } from './actor.js';
import type { Call, FindingWithValue, Proposal, Returned, StoredRecord, Write } from './decision.js';
import { Findings } from './findings.js';
import type { Held, Hold } from './approval/held.js';
import { reliedFields } from './relied-fields.js';
import { Reads } from './state/reads.js';
import type { FactRequest, Gathered, MissingConversation } from './missing.js';
import { leavesNoHistory } from './state/consulted.js';
import { ConversationView } from './state/conversation.js';
import type { MeterParts } from './state/meter.js';
import { mayRead } from './state/scope.js';
import {
  nothingStored,
  recordKey,
  Tables,
  type Loaded,
  type StateKey,
  type State,
  type Table,
} from './state/state.js';
import { isRecordId } from './state/term.js';
import { ReferrerLists } from './state/referrers.js';

/** What a pure function cannot make for itself. */
export interface DecisionContext {
  /** In the stored form of a datetime. */
  readonly now: string;
  /** An id that nothing has had. */
  readonly newId: () => string;
  /** Turns a proposal's digest into what is stored. A store that keeps nothing needs none. */
  readonly keyedHash?: (digest: string) => string;
  /** The held proposal that is being decided again, with all its approvals. */
  readonly approving?: Held;
  readonly gathered?: Gathered;
  /** Decide as if screening had flagged no message. */
  readonly withoutFlags?: true;
  /** A past decision is being made again, with the ids that it had. Nobody will be shown what it holds. */
  readonly replaying?: Pick<Held, 'id' | 'newIds'>;
}

/** One run of an effect, with what its loop and the effects before it have named. */
export interface Step {
  readonly effect: ActionEffect | CallEffect;
  readonly locals: ReadonlyMap<string, Value>;
}

/**
 * A decision being made. A key that is not loaded reads as empty and is noted as missing. Such a
 * draft is thrown away, so nothing is ever decided on what was not loaded.
 */
export class Draft {
  readonly missingKeys: StateKey[] = [];
  readonly findings = new Findings();
  readonly missingFacts: FactRequest[] = [];
  readonly writes: Write[] = [];
  readonly calls: Call[] = [];
  readonly updates = new Tables();
  readonly reads = new Reads();
  readonly hiddenRecords = new HiddenRecords();
  readonly holds: Hold[] = [];
  /** How long the shortest of the holds lasts. */
  holdMs = Infinity;
  /** Of a named action: the step that made each write, and then each call. */
  readonly steps: Step[] = [];
  readonly newIds: string[] = [];
  /** The meters whose keys hold one of `newIds`. */
  metersOfNewIds: MeterParts | undefined;
  /** While an action's effects run: how many of its writes are complete. Otherwise 0. */
  finishedWrites = 0;
  rowsReadAfter: Map<number, Set<string>> | undefined;
  readonly now: string;
  readonly approving: Held | undefined;
  readonly isReplay: boolean;
  /** The ids that it has had before, when it was held or first decided. */
  readonly earlierIds: DecisionContext['replaying'];
  /** What it read that no history holds: totals, and an application's rows. */
  consulted: Tables | undefined;
  readonly fetched: Gathered['facts'] | undefined;
  /** The input of a named action, as a write that limits and totals count and nothing stores. */
  input: Write | undefined;
  /** By `recordKey`: the records that rules and effects found by a key that the proposal has a say in. */
  lookedUp: Map<string, Reference> | undefined;
  /** What is being decided, once it is known to be an action of the contract. */
  action: Action | undefined;
  proposal: Proposal | undefined;
  returned: Returned | undefined;
  /** A stored value that does not fit, and that a rule relies on. Its record reads as missing, and the draft is denied. */
  unfit: { readonly record: StoredRecord; readonly field: string } | undefined;
  /** A denial that tells of a record which the actor may not read. It is made only if nothing else denies. */
  revealingDenial: FindingWithValue | undefined;
  /** By `recordKey`: the place in `writes` of the record's last write. */
  #lastWrites: Map<string, number> | undefined;
  #writtenCharacters = 0;
  #lastRead: StoredRecord | null = null;
  #id: string | undefined;
  #conversation: ConversationView | undefined;
  #referrers: ReferrerLists | undefined;

  constructor(
    readonly contract: Contract,
    readonly actor: Actor,
    readonly state: State,
    private readonly given: DecisionContext,
    readonly dryRun = false,
  ) {
    this.now = given.now;
    this.approving = given.approving;
    this.isReplay = given.replaying !== undefined;
    this.earlierIds = given.approving ?? given.replaying;
    this.fetched = given.gathered?.facts;
  }

  get id(): string {
    return (this.#id ??= this.earlierIds?.id ?? this.given.newId());
  }

  /** An approval goes by what the conversation had said when the proposal was made. */
  get conversation(): ConversationView {
    return (this.#conversation ??= this.approving
      ? new ConversationView(undefined, this.approving.recollection)
      : new ConversationView(this.actor.identity.conversation?.id, this.given.gathered?.conversation));
  }

  /** Absent until a rule reads a list of referrers. */
  get referrers(): ReferrerLists | undefined {
    return this.#referrers;
  }

  get missingConversation(): MissingConversation | undefined {
    return this.#conversation?.missing;
  }

  /** How often it has read what it does not know yet. */
  get unloadedCount(): number {
    return this.missingKeys.length + (this.#conversation?.misses ?? 0);
  }

  /** It has read something that it does not know yet, so it will be thrown away. */
  get isIncomplete(): boolean {
    return this.unloadedCount > 0;
  }

  isPinnedOut(entity: string, id: string): boolean {
    return pinnedIds(this.actor, entity)?.includes(id) === false;
  }

  /** A conversation's pins also limit the records that the contract chooses, except those that this draft creates. */
  isBeyondPins(entity: string, id: string): boolean {
    return (
      this.isPinnedOut(entity, id) &&
      !this.writes.some((write) => write.operation === 'create' && write.entity === entity && write.id === id)
    );
  }

  /** An approved proposal creates its records under the ids that were shown. */
  newRecordId(reshape?: (drawn: string) => string): string {
    const drawn = this.earlierIds?.newIds[this.newIds.length] ?? this.given.newId();
    const id = reshape?.(drawn) ?? drawn;
    this.newIds.push(id);
    return id;
  }

  load<T extends Table>(table: T, key: string): Loaded[T] {
    const updated = this.updates.get(table, key);
    const loaded = updated === undefined ? this.state.get(table, key) : updated;
    if (
      updated === undefined &&
      loaded !== undefined &&
      leavesNoHistory(this.contract, this.state, table, key)
    )
      (this.consulted ??= new Tables()).set(table, key, loaded);
    if (loaded !== undefined) return loaded;
    this.missingKeys.push({ table, key });
    return nothingStored[table];
  }

  write(write: Write): void {
    (this.#lastWrites ??= new Map()).set(recordKey(write.entity, write.id), this.writes.length);
    this.writes.push(write);
    if (this.#lastRead?.id === write.id) this.#lastRead = null;
    if (!this.writesTooMuch) this.#writtenCharacters += charactersOf(write.data);
  }

  get writesTooMuch(): boolean {
    return this.#writtenCharacters > maxWrittenCharacters;
  }

  /** The record as this draft's own writes leave it, or as it stood before them. */
  record(entity: string, id: string, when?: 'before'): StoredRecord | null {
    if (this.finishedWrites > 0 && !when) this.#noteLateRead(entity, id);
    const last = this.#lastRead;
    // Rules read the same anchor again and again, and a record that is not written cannot change.
    if (last?.id === id && last.entity === entity) return last;
    const key = recordKey(entity, id);
    const place = this.#lastWrites?.get(key) ?? -1;
    const written = place < 0 ? undefined : this.writes[place];
    if (written && !when) {
      this.reads.readBack(place);
      return written.operation === 'delete' ? null : written;
    }
    if (!isRecordId(id) || this.reads.excess) return null;
    const stored = this.load('records', key);
    this.reads.add(key, stored, this.writes.length);
    if (stored && this.#reliesOnUnfit(stored)) return null;
    if (!written) this.#lastRead = stored;
    return stored;
  }

  #noteLateRead(entity: string, id: string): void {
    if (!this.contract.entities.get(entity)?.table || !isRecordId(id)) return;
    const rows = (this.rowsReadAfter ??= new Map<number, Set<string>>());
    const keys = rows.get(this.finishedWrites) ?? new Set<string>();
    rows.set(this.finishedWrites, keys.add(recordKey(entity, id)));
  }

  #reliesOnUnfit(record: StoredRecord): boolean {
    const { contract, action } = this;
    if (!action || !contract.entities.get(record.entity)?.table) return false;
    const field = Object.keys(record.data).find(
      (name) => isUnfit(record.data[name]) && reliedFields(contract, action).reads(record.entity, name),
    );
    if (field !== undefined) this.unfit ??= { record, field };
    return field !== undefined;
  }

  /** A record that the actor may not read looks like one that does not exist. */
  readableRecord(entity: string, id: string, when?: 'before'): StoredRecord | null {
    const record = this.record(entity, id, when);
    return record && mayRead(this.actor, record, this.now) ? record : null;
  }

  /** Whether a role that the conversation leaves out might read the record. A rule must not then take it for absent. */
  #mayBeHidden(entity: string, id: string, when?: 'before'): boolean {
    const { roles, roleNames } = this.actor;
    if (roles.length === roleNames.length) return false;
    const leftOut = roleNames.filter((name) => !roles.some((role) => role.name === name));
    const couldRead = leftOut.some((name) => this.contract.roles.get(name)?.grants.has(`${entity}.read`));
    return couldRead && this.readableRecord(entity, id, when) === null;
  }

  /** Every expression sees `actor`, `now` and `conversation`; `variable` gives the rest. `self` is the record whose rule it is. */
  context(variable: (name: string) => Value | undefined, when?: 'before', self?: Reference): Context {
    return {
      variable: (name) => {
        if (name === 'actor') return this.actor.values;
        return name === 'now'
          ? this.now
          : name === 'conversation'
            ? this.conversation.values
            : variable(name);
      },
      originOf: (sought) => this.conversation.provenanceOf(sought)?.origin,
      isFlagged: (question) => this.conversation.isFlagged(question, this.given.withoutFlags),
      isPinnedOut: (entity, id) => this.isPinnedOut(entity, id) || this.#mayBeHidden(entity, id, when),
      record: (entity, id) => this.record(entity, id, when)?.data,
      referrers: (list, id) => (this.#referrers ??= new ReferrerLists(this)).idsOf(list, id, when, self),
      mayRead: (entity, id) => {
        (this.lookedUp ??= new Map()).set(recordKey(entity, id), { entity, id });
        return this.readableRecord(entity, id, when) !== null;
      },
      hiddenRecords: this.hiddenRecords,
      unloadedCount: () => this.unloadedCount,
    };
  }
}
