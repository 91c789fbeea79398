import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReplyBody } from '../support/service.js';
import { limitedUsers, quoteCap } from './contract.js';
import type { Replica, Rig } from './rig.js';

/** Shorter than a stall, so that a retry races its own first attempt. */
const patienceMs = 3000;
const pauseMs = 40;
const sendersPerUser = 3;
const users = {
  ann: 'agent',
  bo: 'agent',
  ...Object.fromEntries(limitedUsers.map((user) => [user, 'limited'])),
};

/** Every key starts so, and is also its record's memo. */
export const keyPrefix = 'write-';

export interface Acknowledged {
  readonly key: string;
  readonly body: ReplyBody;
}

/** Callers who retry with the same key, on any replica, until they have a decision. */
export class Traffic {
  readonly acknowledged: Acknowledged[] = [];
  /** How often each refusal other than a decision was met, by its code. */
  readonly setbacks = new Map<string, number>();
  /** Answers that no fault excuses. */
  readonly surprises: string[] = [];
  readonly #tokens = new Map<string, string>();
  readonly #senders: Promise<void>[];
  #stopping = false;
  #abandoned = false;

  constructor(private readonly rig: Rig) {
    this.#senders = Object.entries(users).flatMap(([user, role]) => {
      const shared = { quote: this.#newQuote() };
      return Array.from({ length: sendersPerUser }, () => this.#keepPaying(user, role, shared));
    });
  }

  renewTokens(): void {
    this.#tokens.clear();
  }

  /** Resolves when a write that is first sent now has been allowed by this replica. */
  async writeThrough(replica: Replica): Promise<ReplyBody | undefined> {
    const body = await this.#propose('probe', 'backoffice', 'quote.create', { cap: 0 }, () => replica);
    if (body && body.outcome !== 'allowed') throw new Error(`A quote was ${body.outcome}.`);
    return body;
  }

  /** Resolves when every proposal that was begun has its decision. */
  async finish(): Promise<void> {
    this.#stopping = true;
    await Promise.all(this.#senders);
  }

  abandon(): Promise<void> {
    this.#abandoned = true;
    return this.finish();
  }

  async #keepPaying(user: string, role: string, shared: { quote: Promise<string | undefined> }) {
    while (!this.#stopping) {
      const { quote } = shared;
      const input = { quote: await quote, amount: randomInt(5, 26) };
      const body = await this.#propose(user, role, 'payment.create', input);
      const isSpent = body?.findings.some(({ rule }) => rule === 'draws_down');
      if (isSpent && shared.quote === quote) shared.quote = this.#newQuote();
      await sleep(pauseMs);
    }
  }

  async #newQuote() {
    return (await this.#propose('erp', 'backoffice', 'quote.create', { cap: quoteCap }))?.records[0].id;
  }

  async #propose(
    user: string,
    role: string,
    action: string,
    input: object,
    choose = () => this.rig.replicas[randomInt(this.rig.replicas.length)],
  ) {
    const key = keyPrefix + randomUUID();
    const text = JSON.stringify({ action, input: { ...input, memo: key } });
    while (!this.#abandoned) {
      const token = this.#tokens.get(user) ?? this.rig.issuer.token(user, role);
      this.#tokens.set(user, token);
      const { status, body } = await send(choose(), token, key, text);
      if (body?.outcome) {
        this.acknowledged.push({ key, body });
        // One answer in ten is treated as lost on its way.
        if (randomInt(10) > 0) return body;
        continue;
      }
      const code = body?.code ?? 'no_answer';
      this.setbacks.set(code, (this.setbacks.get(code) ?? 0) + 1);
      if (![0, 429, 503].includes(status)) this.surprises.push(`${status} ${code}`);
      await sleep(pauseMs);
    }
    return undefined;
  }
}

export async function send({ url }: Replica, token: string, key: string, body: string) {
  if (url === '') return { status: 0 };
  try {
    const response = await fetch(`${url}/v1/proposals`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        'idempotency-key': key,
      },
      body,
      signal: AbortSignal.timeout(patienceMs),
    });
    return { status: response.status, body: (await response.json()) as ReplyBody };
  } catch {
    return { status: 0 };
  }
}
