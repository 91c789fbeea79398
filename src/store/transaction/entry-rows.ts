import assert from 'node:assert';
import { hash } from 'node:crypto';
import type { Contract } from '../../core/contract/contract.js';
import type { Decision } from '../../core/decision/decision.js';
import type { Leaf } from '../../core/log/leaf.js';
import type { Frontier } from '../../core/log/merkle.js';
import type { Commit } from './commit.js';
import { packLeaf, type Template } from './packed-leaf.js';
import { storedHashes } from './stored-hashes.js';

type Proposer = Decision['proposer'];

/** Where a decision's or a call's leaf comes from. The few other leaves are stored whole. */
export interface EntrySource {
  /** Its names and messages are left to the templates. */
  readonly contract: Contract;
  /** Whose activity the entry is. */
  readonly proposer?: Proposer;
  readonly userName?: string | undefined;
}

/** For a query that names `leaf` more than once. Without `OFFSET`, the view would put it together each time. */
export const entriesSql = (where: string): string =>
  `SELECT position, decision, leaf FROM log_entries WHERE ${where} OFFSET 0`;

/**
 * The rows of one transaction's entries. Each template and caller that they name is sent with them, and added if
 * it is new. So no rollback or restore can leave the writer counting on one that is not there.
 */
export class EntryRows {
  readonly #templates = new Set<string>();
  readonly #callers = new Set<string>();

  constructor(
    private readonly rows: Commit,
    private readonly frontier: Frontier,
  ) {}

  /** `at` is the transaction's time. Returns the entry's position. */
  append(leaf: Leaf, at: string, source?: EntrySource): number {
    const position = this.frontier.size;
    const whole = JSON.stringify(leaf);
    const hashes = storedHashes(this.frontier.append(whole));
    if ('decision' in leaf) {
      const { contract, proposer, userName } = source ?? assert.fail('Such a leaf has a source.');
      const { templates, text, bytes } = packLeaf(leaf, { at, contract, caller: proposer });
      this.rows.add('entries', {
        position,
        decision: leaf.decision,
        text,
        hashes,
        templates: templates.map((template) => this.#addTemplate(template)).join(' '),
        bytes,
        at,
        caller: proposer && this.#addCaller(proposer, userName),
      });
    } else this.rows.add('entries', { position, text: whole, hashes });
    return position;
  }

  #addTemplate({ id, text }: Template): string {
    if (!this.#templates.has(text)) {
      this.#templates.add(text);
      this.rows.add('templates', { id, text });
    }
    return id;
  }

  #addCaller(proposer: Proposer, userName: string | undefined): string {
    const { id, words } = keyOf(proposer);
    if (!this.#callers.has(words)) {
      this.#callers.add(words);
      const { id: actor, agent, kind } = proposer;
      this.rows.add('callers', { id, actor, agent, kind, user_name: userName });
    }
    return id;
  }
}

interface CallerKey {
  /** As a leaf has them. */
  readonly words: string;
  /** 64 bits of their hash, which `caller_in` works out for a leaf that is stored whole. */
  readonly id: string;
}

const keys = new WeakMap<Proposer, CallerKey>();

function keyOf(proposer: Proposer): CallerKey {
  let key = keys.get(proposer);
  if (!key) {
    const { id: actor, agent, kind } = proposer;
    const words = JSON.stringify({ actor, agent, kind }).slice(1, -1);
    const id = Buffer.from(hash('sha256', words), 'hex').readBigInt64BE().toString();
    keys.set(proposer, (key = { words, id }));
  }
  return key;
}
