/**
 * Splits a leaf's text into templates, which hold what many leaves have in common, and the values that fill them. The
 * view `log_entries` puts it together again.
 *
 * JSON has no raw line break, so a template has one wherever a value goes, followed by a letter that says which:
 *
 *   t, d   the row's `at`, and its `decision`
 *   a, g   the actor and the agent of the row's `caller`
 *   u      the next 16 of the row's `bytes`, as a UUID
 *   x, h   the next 16 or 32 of them, in hex
 *   s      the next line of the row's `text`
 *
 * Templates are never pruned. So they hold only words of the code and of the contract, and each covers at most one
 * item of a list: the contract bounds how many there can be, whatever is proposed.
 */
import { hash } from 'node:crypto';
import type { Contract } from '../../core/contract/contract.js';
import type { Decision } from '../../core/decision/decision.js';
import type { CallLeaf, DecisionLeaf } from '../../core/log/leaf.js';

export interface PackedLeaf {
  /** End to end, they cover the leaf. */
  readonly templates: readonly Template[];
  readonly text: string;
  /** In hex. */
  readonly bytes: string;
}

/** What is known apart from the leaf. */
export interface Known {
  /** The row's time, as `toISOString` gives it. */
  readonly at: string;
  readonly contract: Contract;
  readonly caller: Decision['proposer'] | undefined;
}

/** It remembers the longer ones that were made from it, so a leaf of a known shape builds and hashes no text. */
export class Template {
  #id: string | undefined;
  #byText: Map<string, Template> | undefined;
  #byWord: Map<unknown, Template> | undefined;

  constructor(readonly text: string) {}

  /** 60 bits of its hash. */
  get id(): string {
    return (this.#id ??= hash('sha256', this.text, 'base64url').slice(0, 10));
  }

  plus(text: string): Template {
    return (
      this.#byText?.get(text) ?? this.#extend((this.#byText ??= new Map<string, Template>()), text, text)
    );
  }

  /** In JSON, a key and a value cannot follow the same text, so they share a map. */
  plusKey(key: string): Template {
    return (
      this.#byWord?.get(key) ??
      this.#extend(
        (this.#byWord ??= new Map<unknown, Template>()),
        key,
        `${this.text.endsWith('{') ? '' : ','}"${key}":`,
      )
    );
  }

  plusValue(value: unknown): Template {
    return (
      this.#byWord?.get(value) ??
      this.#extend((this.#byWord ??= new Map<unknown, Template>()), value, JSON.stringify(value))
    );
  }

  #extend<Step>(made: Map<Step, Template>, step: Step, text: string): Template {
    const longer = new Template(this.text + text);
    made.set(step, longer);
    return longer;
  }
}

const uuid = /^[\da-f]{8}-[\da-f]{4}-[\da-f]{4}-[\da-f]{4}-[\da-f]{12}$/;
const hex = /^[\da-f]+$/;

export function packLeaf(leaf: DecisionLeaf | CallLeaf, known: Known): PackedLeaf {
  return new Packer(leaf, known).pack();
}

/** Each step takes the template so far, and returns it with more of the leaf. */
class Packer {
  readonly #vocabulary: Vocabulary;
  readonly #templates: Template[] = [];
  readonly #texts: string[] = [];
  #bytes = '';
  #hasItem = false;

  constructor(
    private readonly leaf: DecisionLeaf | CallLeaf,
    private readonly known: Known,
  ) {
    this.#vocabulary = vocabularyOf(known.contract);
  }

  pack(): PackedLeaf {
    const last = this.#addObject(this.#vocabulary.empty, this.leaf);
    this.#templates.push(last);
    return { templates: this.#templates, text: this.#texts.join('\n'), bytes: this.#bytes };
  }

  #add(template: Template, key: string, value: unknown): Template {
    const { caller } = this.known;
    if (key === 'actor' && value === caller?.id) return template.plus('\na');
    if (key === 'agent' && value === caller?.agent) return template.plus('\ng');
    if (typeof value === 'object' && value !== null)
      return Array.isArray(value) ? this.#addList(template, value) : this.#addObject(template, value);
    if (this.#isCommon(key, value)) return template.plusValue(value);
    if (typeof value === 'string') return template.plus(this.#slotFor(key, value));
    this.#texts.push(JSON.stringify(value));
    return template.plus('\ns');
  }

  #addObject(before: Template, object: object): Template {
    let template = before.plus('{');
    for (const key in object) {
      const value = (object as Record<string, unknown>)[key];
      if (value !== undefined) template = this.#add(template.plusKey(key), key, value);
    }
    return template.plus('}');
  }

  #addList(before: Template, items: readonly unknown[]): Template {
    let template = before.plus('[');
    items.forEach((item, place) => {
      if (place > 0 || (this.#hasItem && typeof item === 'object')) {
        this.#templates.push(place > 0 ? template.plus(',') : template);
        template = this.#vocabulary.empty;
      }
      this.#hasItem = true;
      template = this.#add(template, '', item);
    });
    return template.plus(']');
  }

  #isCommon(key: string, value: unknown): boolean {
    if (typeof value === 'number') return value === 0 || value === 1 || key === 'key';
    if (typeof value !== 'string') return true;
    return fixedKeys.has(key) || (namingKeys.has(key) && this.#vocabulary.words.has(value));
  }

  /** Keeps the value, and returns what the template has in its place. */
  #slotFor(key: string, value: string): string {
    if (key === 'at' && value === this.known.at) return '"\nt"';
    if (value.length === 36 && uuid.test(value)) {
      if (key === 'decision' && value === this.leaf.decision) return '"\nd"';
      this.#bytes += value.replaceAll('-', '');
      return '"\nu"';
    }
    if ((value.length === 32 || value.length === 64) && hex.test(value)) {
      this.#bytes += value;
      return value.length === 32 ? '"\nx"' : '"\nh"';
    }
    this.#texts.push(JSON.stringify(value).slice(1, -1));
    return '"\ns"';
  }
}

/** Only the code and the contract choose their values. */
const fixedKeys = new Set([
  'type',
  'contract',
  'kind',
  'outcome',
  'operation',
  'stage',
  'effect',
  'state',
  'verdict',
]);
/** A message may say which item of a list it is about, so these count only as the contract has them. */
const namingKeys = new Set(['action', 'entity', 'field', 'rule', 'message']);

interface Vocabulary {
  readonly words: ReadonlySet<string>;
  /** What the contract's templates are made from. */
  readonly empty: Template;
}

const vocabularies = new WeakMap<Contract, Vocabulary>();

function vocabularyOf(contract: Contract): Vocabulary {
  let vocabulary = vocabularies.get(contract);
  if (!vocabulary)
    vocabularies.set(contract, (vocabulary = { words: wordsOf(contract), empty: new Template('') }));
  return vocabulary;
}

function wordsOf({ actions, entities, limits }: Contract): Set<string> {
  const named = [...actions.values()].filter((action) => action.kind === 'named');
  const shapes = [...entities.values(), ...named.map(({ input }) => input)];
  const rules = [...limits, ...[...shapes, ...named].flatMap(({ checks }) => checks)];
  return new Set([
    ...actions.keys(),
    ...entities.keys(),
    ...shapes.flatMap(({ fields }) => [...fields.keys()]),
    ...rules.flatMap(({ name, message }) => [name, message]),
  ]);
}
