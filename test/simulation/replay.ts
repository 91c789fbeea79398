import { isDeepStrictEqual } from 'node:util';
import type { DecisionLeaf, Leaf } from '../../src/core/log/leaf.js';
import type { Answer } from '../../src/store/writer/submission.js';
import { readCents, showJson } from './cents.js';
import { judge, type Verdict } from './model/judge.js';
import type { Request, Row, World } from './model/world.js';
import type { Plan } from './plan.js';
import type { Replica } from './replica.js';

const moneyFields = ['cap', 'fee', 'amount'];

/** The service and the model disagree. */
export class Divergence extends Error {
  override name = 'Divergence';
}

export interface Exchange {
  traceId: string;
  request: Request;
  answer: Answer;
}

/** Takes the model through the stored log, and compares each entry and each answer with its verdict. */
export class Replay {
  /** By contract id. */
  readonly plans = new Map<string, Plan>();
  position = 0;
  #nowMs = 0;
  #contract: string | undefined;

  constructor(
    private readonly world: World,
    private readonly sql: Replica['sql'],
    private readonly onMatch: (request: Request, verdict: Verdict) => void,
  ) {}

  /** `exchanges` are all that were made since the last call. */
  async catchUp(exchanges: Exchange[]) {
    const entries = await this.sql(
      `SELECT position::int, leaf::json, ARRAY(
         SELECT json_build_object('operation', operation, 'entity', entity, 'id', id, 'version', version, 'data', data)
         FROM changes WHERE position = entry.position ORDER BY ordinal) AS writes
       FROM log_entries AS entry WHERE position >= $1 ORDER BY position`,
      [this.position],
    );
    const open = new Map(exchanges.map((exchange) => [exchange.traceId, exchange]));
    this.#acceptUnlogged(open);
    for (const { position, leaf, writes } of entries) {
      this.#expect('the position', this.position, position);
      this.#replay(leaf, writes.map(inCents), open);
      this.position += 1;
      this.#acceptUnlogged(open);
    }
    for (const { request, answer } of open.values()) {
      const shown = answer.kind === 'failed' ? String(answer.error) : showJson(leafOrAnswer(answer));
      throw new Divergence(
        `Before entry ${this.position}, an answer is neither in the log nor the model's.\nrequest: ${showJson(request)}\nanswer:  ${shown}`,
      );
    }
  }

  async compareTables() {
    const rows = await this.sql('SELECT entity, id, version, data FROM records');
    const stored = new Map(rows.map((row) => [`${row.entity}/${row.id}`, inCents(row)]));
    for (const key of new Set([...stored.keys(), ...this.world.rows.keys()]))
      this.#expect(`the record ${key}`, this.world.rows.get(key), stored.get(key));
    const column = async (query: string) => (await this.sql(query)).flatMap(Object.values).sort();
    this.#expect('what is held', [...this.world.held.keys()].sort(), await column('SELECT id FROM held'));
    this.#expect('who is frozen', [...this.world.frozen].sort(), await column('SELECT actor FROM freezes'));
  }

  #replay(leaf: Leaf, writes: Row[], open: Map<string, Exchange>) {
    const nowMs = Date.parse(leaf.at);
    this.#expect('the time', Math.max(nowMs, this.#nowMs), nowMs);
    this.#nowMs = nowMs;
    if (leaf.type === 'contract') {
      this.#contract = leaf.contract;
      this.world.plan = this.plans.get(leaf.contract);
      return;
    }
    const { trace_id, decision, outcome, contract, findings } = leaf as DecisionLeaf;
    const { request, answer } = open.get(trace_id) ?? {};
    // A second entry for one request finds it gone.
    open.delete(trace_id);
    const subject = `${showJson(request)} at ${leaf.at}`;
    this.#expect(
      `the answer to ${subject}`,
      leaf,
      answer && JSON.parse(showJson(leafOrAnswer(answer))),
      'log',
    );

    const newId = (place: number) => writes[place]?.id ?? `new ${place}`;
    const verdict = judge(this.world, request, { nowMs, decision, newId });
    const expected = {
      outcome: verdict.outcome,
      findings: distinct(verdict.findings ?? []),
      writes: (verdict.writes ?? []).map(({ operation, entity, id, version, data }) => {
        return { operation, entity, id, version, data };
      }),
      decision: verdict.decision,
      contract: this.#contract,
    };
    const found = distinct(findings.map(({ effect, rule }) => `${effect} ${rule}`));
    this.#expect(subject, expected, { outcome, findings: found, writes, decision, contract });
    verdict.apply?.();
    this.onMatch(request, verdict);
  }

  /** An answer without an entry has no place in the order, so it must be the model's at some point of its wave. */
  #acceptUnlogged(open: Map<string, Exchange>) {
    for (const { traceId, request, answer } of open.values()) {
      if (answer.kind !== 'repeated' && answer.kind !== 'key_reused') continue;
      // It would have taken the key, so it came after any request with that key which was decided.
      if (
        [...open.values()].some(
          (other) => other.answer.kind === 'decided' && sharesKey(other.request, request),
        )
      )
        continue;
      const verdict = judge(this.world, request, { nowMs: this.#nowMs, decision: 'none', newId: String });
      if (verdict.outcome !== answer.kind || verdict.decision !== answer['decision']) continue;
      open.delete(traceId);
      verdict.apply?.();
      this.onMatch(request, verdict);
    }
  }

  #expect(subject: string, expected: unknown, actual: unknown, source = 'model') {
    if (isDeepStrictEqual(expected, actual)) return;
    throw new Divergence(
      `Entry ${this.position} differs: ${subject}\n${source}:   ${showJson(expected)}\nservice: ${showJson(actual)}`,
    );
  }
}

function leafOrAnswer(answer: Answer) {
  return answer.kind === 'decided' ? answer.receipt.leaf : answer;
}

/** The model does not follow where text came from, so `$untrusted` is left out. */
function inCents(row: Row): Row {
  const fields = Object.entries(row.data)
    .filter(([name]) => name !== '$untrusted')
    .map(([name, value]) => [name, moneyFields.includes(name) ? readCents(value) : value]);
  return { ...row, data: Object.fromEntries(fields) };
}

function distinct(items: string[]) {
  return [...new Set(items)].sort();
}

function sharesKey(one: Request, other: Request) {
  if (one.kind !== 'propose' || other.kind !== 'propose' || one.key === undefined) return false;
  return one.key === other.key && one.by.kind === other.by.kind && one.by.name === other.by.name;
}
