import { setTimeout as sleep } from 'node:timers/promises';
import { retryDelayMs } from '../connectors/retry-delay.js';
import { readRetryAfter } from '../connectors/classify.js';
import type { Exchange } from '../connectors/egress.js';
import type { Leaf } from '../../../core/log/leaf.js';
import type { Database } from '../../../store/postgres/database.js';
import type { LogSigner } from '../../../store/keys/log-signer.js';
import { readHead } from '../../../store/log/stored-tree.js';
import type { Logger } from '../../platform/telemetry/logger.js';
import type { Metrics } from '../../platform/telemetry/metrics.js';
import { Cursor, type Place } from './cursor.js';
import type { Endpoint } from './endpoint.js';
import { checkpointEvent, eventsOf } from './events.js';

const pollIntervalMs = 500;
const pageEntries = 250;
/** After this, an attempt that is under way is left, and its event is sent again later. */
const stopGraceMs = 1000;

interface Parts {
  readonly database: Database;
  readonly signer: LogSigner;
  readonly logger: Logger;
  readonly metrics: Metrics;
}

/** Follows the log for each endpoint, from outside the writer's lock. Resolves to what stops it. */
export async function startWebhooks(
  endpoints: readonly Endpoint[],
  parts: Parts,
): Promise<() => Promise<void>> {
  const stopping = new AbortController();
  const followers = endpoints.flatMap((endpoint) => {
    const { events, checkpointIntervalMs } = endpoint.setting;
    return [
      ...(events.length > 0 ? [new Follower(endpoint, parts, stopping.signal)] : []),
      ...(checkpointIntervalMs ? [new Follower(endpoint, parts, stopping.signal, checkpointIntervalMs)] : []),
    ];
  });
  for (const follower of followers) await follower.open();
  const running = followers.map((follower) => follower.run());
  return async () => {
    stopping.abort();
    await Promise.race([Promise.all(running), sleep(stopGraceMs, undefined, { ref: false })]);
  };
}

class Follower {
  readonly #cursor: Cursor;
  readonly #logger: Logger;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly parts: Parts,
    private readonly signal: AbortSignal,
    /** If given, it sends checkpoints, from a place of their own, and not the events of entries. */
    private readonly checkpointIntervalMs?: number,
  ) {
    const { name } = endpoint.setting;
    this.#cursor = new Cursor(
      parts.database.pool,
      endpoint,
      checkpointIntervalMs ? `${name}/checkpoints` : name,
    );
    this.#logger = parts.logger.child({ webhook: endpoint.setting.name });
  }

  async open(): Promise<void> {
    if (!(await this.#cursor.open()))
      this.#logger.warn('this webhook is disabled, since its URL answered 410');
  }

  async run(): Promise<void> {
    const { signal } = this;
    while (!signal.aborted) {
      try {
        const place = await this.#cursor.take();
        if (place && this.checkpointIntervalMs) await this.#sendCheckpoint(place, this.checkpointIntervalMs);
        else if (place && (await this.#sendPage(place))) continue;
      } catch (error) {
        this.#logger.debug({ err: error }, 'could not follow the log');
      }
      await sleep(pollIntervalMs, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Resolves to true if more can be sent at once. */
  async #sendPage({ position: start, failures }: Place): Promise<boolean> {
    const { rows } = await this.parts.database.pool.query<{ leaf: string; hash: string }>(
      `SELECT leaf, encode(substr(hashes, 1, 8), 'hex') AS hash FROM log_entries
       WHERE position >= $1 ORDER BY position LIMIT $2`,
      [start, pageEntries],
    );
    const { name, events: wanted } = this.endpoint.setting;
    for (const [offset, { leaf, hash }] of rows.entries()) {
      const position = start + offset;
      const events = eventsOf(JSON.parse(leaf) as Leaf, position, hash).filter(({ type }) =>
        wanted.some((each) => each === type),
      );
      for (const event of events) {
        if (this.signal.aborted) return this.#cursor.release({ position, failures }).then(() => false);
        if (!(await this.#cursor.renew({ position, failures }))) return false;
        const exchange = await this.endpoint.send(event);
        const result = resultOf(exchange);
        this.parts.metrics.webhookAttempted(name, result);
        if (result !== 'delivered') return this.#backOff({ position, failures }, exchange).then(() => false);
      }
      if (events.length > 0) failures = 0;
    }
    await this.#cursor.release({ position: start + rows.length, failures });
    return rows.length === pageEntries;
  }

  /** After a failure the newest checkpoint is sent, since it covers all that the lost one did. */
  async #sendCheckpoint(place: Place, intervalMs: number): Promise<void> {
    const { database, signer, metrics } = this.parts;
    const head = await readHead(database);
    const exchange = await this.endpoint.send(checkpointEvent(head, signer.checkpoint(head)));
    const result = resultOf(exchange);
    metrics.webhookAttempted(this.endpoint.setting.name, result);
    if (result !== 'delivered') return this.#backOff(place, exchange);
    return this.#cursor.release({ position: head.size, failures: 0 }, intervalMs);
  }

  async #backOff({ position, failures }: Place, exchange: Exchange): Promise<void> {
    if (resultOf(exchange) === 'gone') {
      this.#logger.warn('this webhook is now disabled, since its URL answered 410');
      return this.#cursor.disable(position);
    }
    const why = exchange.kind === 'answered' ? { status: exchange.status } : { cause: exchange.cause };
    const retryAfter = exchange.kind === 'answered' ? exchange.headers['retry-after'] : undefined;
    const waitMs = retryDelayMs(failures + 1, readRetryAfter(retryAfter, Date.now()));
    this.#logger.warn({ ...why, position, waitMs }, 'a webhook was not delivered, and will be sent again');
    return this.#cursor.release({ position, failures: failures + 1 }, waitMs);
  }
}

function resultOf(exchange: Exchange): 'delivered' | 'failed' | 'gone' {
  if (exchange.kind !== 'answered') return 'failed';
  if (exchange.status === 410) return 'gone';
  return exchange.status >= 200 && exchange.status < 300 ? 'delivered' : 'failed';
}
