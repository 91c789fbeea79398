import { setTimeout as sleep } from 'node:timers/promises';
import { retryDelayMs } from '../connectors/retry-delay.js';
import { readRetryAfter } from '../connectors/classify.js';
import type { Exchange } from '../connectors/egress.js';
import type { Leaf } from '../../../core/log/leaf.js';
import type { LogSigner } from '../../../store/keys/log-signer.js';
import type { Logger } from '../../platform/telemetry/logger.js';
import type { Metrics } from '../../platform/telemetry/metrics.js';
import type { Repositories } from '../../../store/repositories.js';
import type { Progress, WebhookCursor } from '../../../store/webhooks/webhook-store.js';
import { webhookTimeoutMs, type Endpoint } from './endpoint.js';
import { checkpointEvent, eventsOf, prunedEvent } from './events.js';
import type { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { prunedLeaf } from '../../../store/transaction/prunings.js';

const pollIntervalMs = 500;
const pageEntries = 250;
/** Outlasts one attempt. */
const leaseMs = webhookTimeoutMs + 5000;
/** After this, an attempt that is under way is left, and its event is sent again later. */
const stopGraceMs = 1000;

interface Parts {
  readonly repositories: Pick<Repositories, 'log' | 'webhooks'>;
  readonly signer: LogSigner;
  readonly logger: Logger;
  readonly metrics: Metrics;
  readonly tasks: Pick<PeriodicTasks, 'wakeFor'>;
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
  readonly #cursor: WebhookCursor;
  readonly #logger: Logger;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly parts: Parts,
    private readonly signal: AbortSignal,
    /** If given, it sends checkpoints, from a cursor of their own, and not the events of entries. */
    private readonly checkpointIntervalMs?: number,
  ) {
    const { name } = endpoint.setting;
    this.#cursor = parts.repositories.webhooks.cursor({
      name: checkpointIntervalMs ? `${name}/checkpoints` : name,
      urlHash: endpoint.urlHash,
      leaseMs,
    });
    this.#logger = parts.logger.child({ webhook: endpoint.setting.name });
  }

  async open(): Promise<void> {
    this.parts.tasks.wakeFor(() => this.#cursor.dueInMs());
    if (!(await this.#cursor.open()))
      this.#logger.warn('this webhook is disabled, since its URL answered 410');
  }

  async run(): Promise<void> {
    const { signal } = this;
    while (!signal.aborted) {
      try {
        const progress = await this.#cursor.take();
        if (progress && this.checkpointIntervalMs)
          await this.#sendCheckpoint(progress, this.checkpointIntervalMs);
        else if (progress && (await this.#sendPage(progress))) continue;
      } catch (error) {
        this.#logger.debug({ err: error }, 'could not follow the log');
      }
      await sleep(pollIntervalMs, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Resolves to true if more can be sent at once. */
  async #sendPage({ position: start, failures }: Progress): Promise<boolean> {
    const rows = await this.parts.repositories.log.entriesFrom(start, pageEntries);
    const { name, events: wanted } = this.endpoint.setting;
    for (const { position, leaf, hash } of rows) {
      if (leaf === prunedLeaf) return this.#sendGap({ position, failures });
      const events = eventsOf(JSON.parse(leaf) as Leaf, position, hash.toString('hex', 0, 8)).filter(
        ({ type }) => wanted.some((each) => each === type),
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

  /** Tells the endpoint of the entries that were pruned before it heard of them, and goes on after those. */
  async #sendGap(progress: Progress): Promise<boolean> {
    const end = Math.max(await this.parts.repositories.log.wholeFrom(), progress.position + 1);
    if (!(await this.#cursor.renew(progress))) return false;
    const exchange = await this.endpoint.send(prunedEvent(progress.position, end, new Date().toISOString()));
    const result = resultOf(exchange);
    this.parts.metrics.webhookAttempted(this.endpoint.setting.name, result);
    if (result !== 'delivered') return this.#backOff(progress, exchange).then(() => false);
    this.#logger.warn(
      { first: progress.position, last: end - 1 },
      'entries were pruned before this webhook was told of them',
    );
    await this.#cursor.release({ position: end, failures: 0 });
    return true;
  }

  /** After a failure the newest checkpoint is sent, since it covers all that the lost one did. */
  async #sendCheckpoint(progress: Progress, intervalMs: number): Promise<void> {
    const { repositories, signer, metrics } = this.parts;
    const head = await repositories.log.head();
    const exchange = await this.endpoint.send(checkpointEvent(head, signer.checkpoint(head)));
    const result = resultOf(exchange);
    metrics.webhookAttempted(this.endpoint.setting.name, result);
    if (result !== 'delivered') return this.#backOff(progress, exchange);
    return this.#cursor.release({ position: head.size, failures: 0 }, intervalMs);
  }

  async #backOff({ position, failures }: Progress, exchange: Exchange): Promise<void> {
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
