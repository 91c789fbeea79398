import type { Part, Shape } from '../../contract/contract.js';
import { isList, isValues, own, type Value, type Values } from '../../values/value.js';
import {
  maxSoughtCharacters,
  maxSoughtValues,
  soughtKey,
  type FlagQuestion,
  type PlacedProvenance,
  type Provenance,
  type Recollection,
  type Sought,
  type Trace,
} from '../../provenance/provenance.js';
import type { MissingConversation } from '../missing.js';

const unknown: Provenance = { origin: 'unknown' };
const soughtTypes: Partial<Record<Shape['type'], Sought['type']>> = {
  string: 'text',
  reference: 'text',
  integer: 'number',
  decimal: 'number',
  currency: 'number',
  date: 'date',
};

/**
 * One decision's view of its conversation. What has not been found out reads as the worst, and is
 * noted; such a draft is thrown away. Without a conversation, the worst is the answer.
 */
export class ConversationView {
  readonly #sought = new Map<string, Sought>();
  #misses = 0;
  #askedFlag = false;
  #foundFlag = false;
  #askedTooMuch = false;

  /** With no `conversation` to ask, `known` is all there is. */
  constructor(
    private readonly conversation: string | undefined,
    readonly known: Recollection | undefined,
  ) {}

  get misses(): number {
    return this.#misses;
  }

  get missing(): MissingConversation | undefined {
    const { conversation } = this;
    return conversation !== undefined && this.#misses > 0
      ? { kind: 'conversation', conversation, values: [...this.#sought.values()] }
      : undefined;
  }

  /** A rule has found a flag raised. */
  get foundFlag(): boolean {
    return this.#foundFlag;
  }

  /** The rules asked about too many values, and about a flag, which may have decided which rule was left unanswered. */
  get isOverrun(): boolean {
    return this.#askedFlag && this.#askedTooMuch;
  }

  /** `undefined` once the decision has asked about too many values. If `lowered`, it still counts the value. */
  isFlagged(question: FlagQuestion, lowered = false): boolean | undefined {
    this.#askedFlag = true;
    if (!this.known && this.conversation !== undefined) this.#misses += 1;
    const trace = question.containing ? this.provenanceOf(question.containing) : unknown;
    if (!trace) return undefined;
    const raised = !lowered && this.#isRaised(question, trace);
    this.#foundFlag ||= raised;
    return raised;
  }

  #isRaised({ name, after }: FlagQuestion, trace: Trace): boolean {
    const flags = this.known?.flags;
    if (!flags) return true;
    const [flag, earlier] = [flags[name], flags[after ?? name]];
    if (!flag || !earlier || flag.last < earlier.first) return false;
    // A value that was not looked for may be in any message.
    return trace === unknown || trace.flags?.includes(name) === true;
  }

  /** `conversation` in expressions. */
  get values(): Values {
    if (!this.known && this.conversation !== undefined) this.#misses += 1;
    return { tainted: this.known?.tainted ?? true };
  }

  /** `undefined` once the decision has asked about too many values. */
  provenanceOf(sought: Sought): Trace | undefined {
    if (sought.value.length > maxSoughtCharacters) return unknown;
    const key = soughtKey(sought);
    if (!this.#sought.has(key) && this.#sought.size >= maxSoughtValues) {
      this.#askedTooMuch = true;
      return undefined;
    }
    this.#sought.set(key, sought);
    const found = this.known && own(this.known.values, key);
    if (!found && this.conversation !== undefined) this.#misses += 1;
    return found ?? unknown;
  }

  /** For approvers: each text, number and date within these values. */
  provenanceWithin(parts: Iterable<Part>, values: Values, prefix = ''): PlacedProvenance[] {
    return [...parts].flatMap(({ name, shape }) => this.#within(shape, own(values, name), prefix + name));
  }

  #within(shape: Shape, value: Value | undefined, path: string): PlacedProvenance[] {
    if (shape.type === 'object' && isValues(value))
      return this.provenanceWithin(shape.fields.values(), value, `${path}.`);
    if ('items' in shape && (isList(value) || isValues(value)))
      return Object.entries(value).flatMap(([at, item]) => this.#within(shape.items, item, `${path}[${at}]`));
    const type = soughtTypes[shape.type];
    const found = type && typeof value === 'string' ? this.provenanceOf({ type, value }) : undefined;
    return found ? [{ path, origin: found.origin, ...(found.near && { near: found.near }) }] : [];
  }
}
