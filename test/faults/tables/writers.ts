import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { seededRandom, type Random } from '../../simulation/random.js';
import type { Rig } from '../rig.js';
import { send, type Acknowledged } from '../traffic.js';
import { applicationName, invoices } from './shop.js';

const agentCount = 6;
const maxFinishMs = 15_000;
/** Longer than PostgreSQL's `deadlock_timeout`, and than Countersign waits for a row at one go. */
const longPauseMs = 1200;

/** Each of the application's connections has invoices of its own, so any deadlock has Countersign in it. */
const shares = [invoices.slice(0, 3), invoices.slice(3)];

/**
 * What an agent drew stays counted when its row is lowered, moved or deleted, which leaves slack that would hide
 * a missing lock. So the application changes agents' rows on every third invoice only.
 */
const aRefund = `(SELECT id FROM refunds WHERE invoice_id = $1 AND (memo = 'own' OR invoice_id % 3 = 0)
  ORDER BY md5(id::text || $2::int) LIMIT 1)`;

/** `$1` is an invoice and `$2` a small number. None checks a total, and only `total` leaves room to refund. */
const changes = {
  insert: `INSERT INTO refunds (invoice_id, amount, memo) VALUES ($1, $2::int, 'own')`,
  raise: `UPDATE refunds SET amount = amount + $2::int WHERE id = ${aRefund}`,
  'move here': `UPDATE refunds SET invoice_id = $1 WHERE id = ${aRefund.replace('$1', '$3')}`,
  delete: `DELETE FROM refunds WHERE id = ${aRefund}`,
  total: `UPDATE invoices SET total = $2::int + (SELECT coalesce(sum(amount), 0) FROM refunds WHERE invoice_id = $1) WHERE id = $1`,
};

const addToHistory = `INSERT INTO history (change, id, invoice_id, amount, total) VALUES ($1, $2, $3, $4::numeric, $5::numeric)`;

export const changeKinds = Object.keys(changes);

/** The application and agents, writing the same rows until `finish`. */
export class Writers {
  readonly acknowledged: Acknowledged[] = [];
  /** How often each thing that the run is meant to cause has happened. */
  readonly seen: Record<string, number> = {};
  /** The application's errors, and answers that no fault excuses. */
  readonly surprises: string[] = [];
  /** The kinds of change that the application has made to each invoice and not yet committed. */
  readonly #uncommitted = new Map(invoices.map((id) => [id, new Set<string>()]));
  readonly #refunds: { id: string; invoice: number; amount: number }[] = [];
  readonly #running: Promise<void>[];
  #isStopping = false;
  #isAbandoned = false;

  constructor(
    private readonly rig: Rig,
    seed: number,
  ) {
    const seeds = seededRandom(seed);
    const newRandom = () => seededRandom(seeds.between(0, 2 ** 31));
    this.#running = [
      ...shares.map((share) => this.#runApplication(share, newRandom())),
      ...Array.from({ length: agentCount }, (_, index) => this.#runAgent(`agent${index}`, newRandom())),
      this.#watchLocks(),
    ];
  }

  /** Resolves when every proposal that was begun has its decision, or has been given up for want of one. */
  async finish(): Promise<void> {
    this.#isStopping = true;
    const timer = setTimeout(() => (this.#isAbandoned = true), maxFinishMs);
    await Promise.all(this.#running).finally(() => clearTimeout(timer));
  }

  abandon(): Promise<void> {
    this.#isAbandoned = true;
    return this.finish();
  }

  #count(what: string) {
    this.seen[what] = (this.seen[what] ?? 0) + 1;
  }

  async #repeat(step: (client: pg.Client) => Promise<void>) {
    const client = new pg.Client({
      connectionString: this.rig.databaseUrl,
      application_name: applicationName,
    });
    await client.connect();
    try {
      await client.query('SET search_path = public');
      while (!this.#isStopping) await step(client);
    } finally {
      await client.end();
    }
  }

  #runApplication(share: number[], random: Random) {
    return this.#repeat(async (client) => {
      try {
        await client.query('BEGIN');
        for (let left = random.between(1, 4); left > 0; left--) {
          const kind = random.pick([...changeKinds, 'total', 'total', 'total']);
          const invoice = random.pick(share);
          const from = kind === 'move here' ? [random.pick(share.filter((id) => id !== invoice))] : [];
          const values = [invoice, random.between(5, 40), ...from];
          for (const row of (await client.query(`${changes[kind]} RETURNING *`, values)).rows) {
            await client.query(addToHistory, [kind, row.id, row.invoice_id, row.amount, row.total]);
            this.#uncommitted.get(invoice).add(kind);
          }
          await sleep(random.chance(0.01) ? longPauseMs : random.between(0, 40));
        }
        for (const id of share) this.#uncommitted.get(id).clear();
        await client.query(random.chance(0.1) ? 'ROLLBACK' : 'COMMIT');
      } catch (error) {
        this.surprises.push(`The application failed: ${error.message}`);
        await client.query('ROLLBACK');
      }
      await sleep(random.between(0, 60));
    });
  }

  #watchLocks() {
    return this.#repeat(async (client) => {
      const { rowCount } = await client.query(
        `SELECT FROM pg_stat_activity WHERE application_name = $1 AND wait_event IN ('transactionid', 'tuple')`,
        [applicationName],
      );
      if (rowCount > 0) this.#count('the application waited');
      await sleep(5);
    });
  }

  #nextProposal(random: Random) {
    const amount = random.between(1, 8);
    const [first, second] = [random.pick(invoices), random.pick(invoices)];
    if (random.chance(0.25))
      return { on: [first, second], action: 'refund_two', input: { first, second, amount } };
    if (random.chance(0.75) || this.#refunds.length === 0)
      return { on: [first], action: 'refund.create', input: { invoice: first, amount } };
    const refund = this.#refunds.pop();
    return {
      on: [refund.invoice],
      action: 'refund.update',
      id: refund.id,
      input: { amount: refund.amount + amount },
    };
  }

  async #runAgent(user: string, random: Random) {
    const token = this.rig.issuer.token(user, 'agent');
    for (let number = 0; !this.#isStopping; number++) {
      const key = `${user}-${number}`;
      const { on, action, id, input } = this.#nextProposal(random);
      const body = await this.#propose(
        token,
        key,
        { action, id, input: { ...input, memo: key } },
        on,
        random,
      );
      if (!body) return;
      this.acknowledged.push({ key, body });
      if (body.outcome === 'allowed') this.#count(`allowed ${action}`);
      if (body.findings.some(({ rule }) => rule === 'draws_down')) this.#count('denied by a total');
      if (body.outcome === 'allowed' && action === 'refund.create')
        this.#refunds.push({ id: body.records[0].id, invoice: on[0], amount: input.amount });
      await sleep(random.between(0, 40));
    }
  }

  /** Retries with the same key, on either replica, until there is a decision. */
  async #propose(token: string, key: string, proposal: object, on: number[], random: Random) {
    while (!this.#isAbandoned) {
      const replica = random.pick(this.rig.replicas.filter(({ url }) => url !== ''));
      for (const invoice of on)
        for (const kind of this.#uncommitted.get(invoice)) this.#count(`proposed during ${kind}`);
      const { status, body } = await send(replica, token, key, JSON.stringify(proposal));
      if (body?.outcome) {
        this.#count(`decided by ${replica.name}`);
        return body;
      }
      if (status === 0 && replica.url === '') this.#count('cut off by a kill');
      this.#count(`no decision: ${body?.code ?? 'no answer'}`);
      if (![0, 429, 503].includes(status)) this.surprises.push(`${status} ${JSON.stringify(body)}`);
      await sleep(40);
    }
    this.surprises.push(`${key} got no decision.`);
    return undefined;
  }
}
