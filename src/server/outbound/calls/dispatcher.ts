import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import { DueCalls } from '../../../store/calls/call-changes.js';
import { CallStore, type ClaimedCall } from '../../../store/calls/call-store.js';
import { Continuity } from '../../../store/log/continuity.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { loggerToken, type Logger } from '../../platform/telemetry/logger.js';
import { Metrics } from '../../platform/telemetry/metrics.js';
import { CallTiming } from './call-timing.js';
import { CallSender } from './call-sender.js';

const maxInFlightPerConnector = 16;
const renewalsPerLease = 4;
/** A timer may fire this much before the database thinks a call due. */
const timerSlackMs = 2;

/** One connector's share of this replica, so that one that hangs holds up only its own calls. */
interface Lane {
  readonly inFlight: Set<ClaimedCall>;
  isClaiming: boolean;
  /** Something may have become due since the last claim began. */
  isWoken: boolean;
}

/**
 * Claims calls and hands them to `CallSender`. This replica's commits and retries wake it. A slow check finds
 * what other replicas have left behind.
 */
@Injectable()
export class Dispatcher implements OnApplicationBootstrap, OnModuleDestroy, OnApplicationShutdown {
  readonly #lanes = new Map<string, Lane>();
  readonly #work = new Set<Promise<void>>();
  #isStopping = false;
  #renewals: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: CallStore,
    private readonly continuity: Continuity,
    private readonly due: DueCalls,
    private readonly sender: CallSender,
    private readonly timing: CallTiming,
    private readonly metrics: Metrics,
    private readonly tasks: PeriodicTasks,
    @Inject(loggerToken) private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.due.on('queued', this.#wake).on('released', () => {
      this.#start(this.#check());
    });
    // Not a periodic task: one renewal that hangs must not hold up the next, or the leases would run out.
    this.#renewals = setInterval(this.#renew, this.timing.leaseMs / renewalsPerLease).unref();
    this.tasks.start({
      name: 'due-calls',
      intervalMs: this.timing.checkMs,
      runsAtStart: true,
      run: () => this.#check(),
    });
    this.tasks.start({
      name: 'call-subjects',
      intervalMs: 600_000,
      run: () => this.store.forgetOldSubjects(),
    });
  }

  onModuleDestroy(): void {
    this.#isStopping = true;
  }

  /** Waits for the calls that are being sent, since cutting one off would leave it in doubt. */
  async onApplicationShutdown(): Promise<void> {
    while (this.#work.size > 0) await Promise.all(this.#work);
    clearInterval(this.#renewals);
  }

  readonly #wake = (connector: string): void => {
    const lane = this.#lanes.get(connector) ?? { inFlight: new Set(), isClaiming: false, isWoken: false };
    this.#lanes.set(connector, lane);
    lane.isWoken = true;
    if (!lane.isClaiming) this.#start(this.#fill(connector, lane));
  };

  async #fill(connector: string, lane: Lane): Promise<void> {
    const { inFlight } = lane;
    lane.isClaiming = true;
    try {
      while (lane.isWoken && inFlight.size < maxInFlightPerConnector && !this.#isStopping) {
        lane.isWoken = false;
        const claims = await this.store.claim(connector, {
          limit: maxInFlightPerConnector - inFlight.size,
          leaseMs: this.timing.leaseMs,
          // Their leases may have run out in an outage, and their ends are still to be recorded.
          except: [...inFlight].map(({ call }) => call.id),
        });
        for (const claim of claims) this.#start(this.#send(claim, lane));
      }
    } finally {
      lane.isClaiming = false;
    }
  }

  async #send(claim: ClaimedCall, { inFlight }: Lane): Promise<void> {
    const { connector, id } = claim.call;
    inFlight.add(claim);
    try {
      const retryMs = await this.sender.deliver(claim);
      if (retryMs !== undefined) setTimeout(this.#wake, retryMs + timerSlackMs, connector).unref();
    } catch (error) {
      this.logger.warn({ err: error, call: id }, 'an attempt at a call could not be recorded');
    }
    inFlight.delete(claim);
    this.#wake(connector);
  }

  readonly #renew = (): void => {
    const claims = [...this.#lanes.values()].flatMap(({ inFlight }) => [...inFlight]);
    if (claims.length > 0) this.#start(this.store.renew(claims, this.timing.leaseMs));
  };

  async #check(): Promise<void> {
    await this.continuity.check();
    const open = { queued: 0, unknown: 0 };
    for (const { connector, queued, unknown, claimable } of await this.store.backlogs()) {
      open.queued += queued;
      open.unknown += unknown;
      if (claimable) this.#wake(connector);
    }
    this.metrics.callsOpen(open);
  }

  /** Work that fails is left for the next check. */
  #start(work: Promise<void>): void {
    const running = work.catch(this.#warn).finally(() => this.#work.delete(running));
    this.#work.add(running);
  }

  readonly #warn = (error: unknown): void => {
    this.logger.warn({ err: error }, 'the queue of calls could not be read');
  };
}
