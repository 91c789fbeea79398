import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import { DueCalls, type Reservation } from '../../../store/calls/call-changes.js';
import { CallStore, type ClaimedCall } from '../../../store/calls/call-store.js';
import { Continuity } from '../../../store/log/continuity.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { loggerToken, type Logger } from '../../platform/telemetry/logger.js';
import { Metrics } from '../../platform/telemetry/metrics.js';
import { CallTiming } from './call-timing.js';
import { CallSender } from './call-sender.js';
import { Outage } from './outage.js';

/** Reads that start with their commit have places of their own, so that they and other calls never wait for each other. */
const maxPerConnector = { calls: 16, reads: 128 };
type Share = keyof typeof maxPerConnector;
const renewalsPerLease = 4;
/** A timer may fire this much before the database thinks a call due. */
const timerSlackMs = 2;

/** One connector's share of this replica, so that one that hangs holds up only its own calls. */
interface Lane {
  readonly connector: string;
  readonly inFlight: Set<ClaimedCall>;
  /** Also counts the places that are reserved for a commit. */
  readonly taken: Record<Share, number>;
  readonly outage: Outage;
  /** Wakes it when the outage's pause is over. */
  pause?: NodeJS.Timeout;
  isClaiming: boolean;
  /** Something may have become due since the last claim began. */
  isWoken: boolean;
}

/** During an outage one call at a time finds out whether it is over. Somebody waits for a read, so that is always tried. */
function placesIn({ taken, outage }: Lane, share: Share): number {
  if (share === 'reads' || !outage.isOn) return maxPerConnector[share] - taken[share];
  return outage.waitMs > 0 ? 0 : 1 - taken.calls;
}

/**
 * Hands calls to `CallSender`: straight from their commit if there is room, and otherwise by claiming them from
 * the queue. This replica's commits and retries wake it. A slow check finds what other replicas have left behind.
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
    this.due.reserve = this.#reserve;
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
      run: (stopping) => this.store.forgetOldSubjects().then(() => this.store.forgetOldResults(stopping)),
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

  #laneOf(connector: string): Lane {
    let lane = this.#lanes.get(connector);
    if (!lane) {
      lane = {
        connector,
        inFlight: new Set(),
        taken: { calls: 0, reads: 0 },
        outage: new Outage(this.timing.firstRetryMs),
        isClaiming: false,
        isWoken: false,
      };
      this.#lanes.set(connector, lane);
    }
    return lane;
  }

  readonly #reserve = (connector: string, isRead: boolean): Reservation | undefined => {
    const lane = this.#laneOf(connector);
    const share = isRead ? 'reads' : 'calls';
    // Calls that already wait go first, and a claim that is under way counts on the free places.
    const isBehind = !isRead && (lane.isWoken || lane.isClaiming);
    if (this.#isStopping || isBehind || placesIn(lane, share) <= 0) return undefined;
    let hand!: Reservation['hand'];
    this.#start(this.#send(new Promise((resolve) => (hand = resolve)), lane, share));
    return { leaseMs: this.timing.leaseMs, hand };
  };

  readonly #wake = (connector: string): void => {
    const lane = this.#laneOf(connector);
    lane.isWoken = true;
    if (!lane.isClaiming) this.#start(this.#fill(lane));
  };

  async #fill(lane: Lane): Promise<void> {
    const { connector, inFlight, outage } = lane;
    lane.isClaiming = true;
    try {
      while (lane.isWoken && !this.#isStopping) {
        // Read before the places, so that a pause which ends in between still leaves a timer.
        const { waitMs } = outage;
        const limit = placesIn(lane, 'calls');
        if (limit <= 0) {
          clearTimeout(lane.pause);
          if (waitMs > 0) lane.pause = setTimeout(this.#wake, waitMs + timerSlackMs, connector).unref();
          break;
        }
        lane.isWoken = false;
        const claims = await this.store.claim(connector, {
          limit,
          leaseMs: this.timing.leaseMs,
          // Their leases may have run out in an outage, and their ends are still to be recorded.
          except: [...inFlight].map(({ call }) => call.id),
        });
        if (claims.length === limit) lane.isWoken = true;
        for (const claim of claims) this.#start(this.#send(claim, lane, 'calls'));
      }
    } finally {
      lane.isClaiming = false;
    }
  }

  /** Takes a place in the lane at once, and keeps it until the attempt is recorded. */
  async #send(
    coming: ClaimedCall | Promise<ClaimedCall | undefined>,
    lane: Lane,
    share: Share,
  ): Promise<void> {
    const { connector, inFlight, taken, outage } = lane;
    taken[share]++;
    const claim = coming instanceof Promise ? await coming : coming;
    if (claim) {
      inFlight.add(claim);
      try {
        const retryMs = await this.sender.deliver(claim, outage);
        if (retryMs !== undefined) setTimeout(this.#wake, retryMs + timerSlackMs, connector).unref();
      } catch (error) {
        this.logger.warn({ err: error, call: claim.call.id }, 'an attempt at a call could not be recorded');
      }
      inFlight.delete(claim);
    }
    taken[share]--;
    if (lane.isWoken) this.#wake(connector);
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
