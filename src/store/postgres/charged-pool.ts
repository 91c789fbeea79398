/** Makes a pool tell the work clock whom each of its connections serves. */
import type pg from 'pg';
import { quickLoanMs, type Payer, type WorkClock } from '../work-clock.js';
import { connectTimeoutMs } from './connection.js';

type Connected = Parameters<pg.Pool['connect']>[0];

/**
 * - `shared`: its work is for many callers at once, so nobody is charged.
 * - `charged`: for short reads, which proposals wait for.
 * - `paced`: for what can be slow. A caller waits for its share of time, and never holds every connection.
 */
export type PoolUse = 'shared' | 'charged' | 'paced';

interface Holding {
  count: number;
  readonly waiting: Set<() => void>;
}

/** `size` is how many connections the callers of one log can get. */
export function chargePool(pool: pg.Pool, clock: WorkClock, use: PoolUse, size: number): pg.Pool {
  const connect = pool.connect.bind(pool);
  const places = new Places(size - 1);

  async function lend(payer: Payer | undefined, done?: (ms: number) => void): Promise<pg.PoolClient> {
    const client = await connect().catch((error: unknown) => {
      done?.(Infinity);
      throw error;
    });
    const loan = payer && clock.lend(payer);
    const { stream } = client.connection;
    const enter = (): void => void clock.enter(payer, loan);
    stream.prependListener('data', enter);
    const release = client.release.bind(client);
    client.release = (isBroken) => {
      release(isBroken);
      stream.off('data', enter);
      if (!loan) return;
      clock.takeBack(loan);
      done?.(loan.chargedMs);
    };
    return client;
  }

  async function lendInTurn(payer: Payer): Promise<pg.PoolClient> {
    const pace = clock.isInLoan ? undefined : payer.pace();
    if (pace) await pace;
    const place = places.take(payer);
    if (place) await place;
    payer.loans += 1;
    return lend(payer, (ms) => {
      payer.loans -= 1;
      payer.isQuick = ms < quickLoanMs;
      places.leave(payer);
    });
  }

  // `query` too goes through `connect`, with a callback.
  return Object.assign(pool, {
    connect(callback?: Connected): Promise<pg.PoolClient> | undefined {
      const payer = use === 'shared' ? undefined : clock.payer;
      const connecting = payer && use === 'paced' ? lendInTurn(payer) : lend(payer);
      return callback ? void answerWith(connecting, callback) : connecting;
    },
  });
}

/** Gives a connection to a caller of `connect` that wants a callback. */
export function answerWith(connecting: Promise<pg.PoolClient>, callback: Connected): Promise<void> {
  return connecting.then(
    (client) => {
      callback(undefined, client, client.release.bind(client));
    },
    (error: unknown) => {
      callback(error as Error, undefined, () => undefined);
    },
  );
}

/** Nobody knows that a query is slow until it runs, so only a connection that is kept back is sure to be there for others. */
class Places {
  readonly #holdings = new Map<Payer, Holding>();

  constructor(private readonly maxPerPayer: number) {}

  /** Gives a promise only if the payer must wait. */
  take(payer: Payer): Promise<void> | undefined {
    const holding = this.#holdings.get(payer) ?? { count: 0, waiting: new Set() };
    this.#holdings.set(payer, holding);
    if (holding.count < this.maxPerPayer) {
      holding.count += 1;
      return undefined;
    }
    return new Promise((resolve, reject) => {
      const begin = (): void => {
        clearTimeout(timer);
        resolve();
      };
      const timer = setTimeout(() => {
        holding.waiting.delete(begin);
        reject(new Error('timeout exceeded when trying to connect'));
      }, connectTimeoutMs);
      holding.waiting.add(begin);
    });
  }

  leave(payer: Payer): void {
    const holding = this.#holdings.get(payer);
    if (!holding) return;
    const [next] = holding.waiting;
    if (next) {
      holding.waiting.delete(next);
      next();
    } else if (--holding.count === 0) this.#holdings.delete(payer);
  }
}
