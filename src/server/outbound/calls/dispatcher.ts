import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import { CountersignError } from '../../../core/error.js';
import { DueCalls, type Demand, type Reservation } from '../../../store/calls/call-changes.js';
import { CallStore, type ClaimedCall } from '../../../store/calls/call-store.js';
import { Continuity } from '../../../store/log/continuity.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { loggerToken, type Logger } from '../../platform/telemetry/logger.js';
import { Metrics } from '../../platform/telemetry/metrics.js';
import { maxBacklog } from './backlog.js';
import { CallTiming } from './call-timing.js';
import { CallSender } from './call-sender.js';
import { ConnectorGate } from './connector-gate.js';
import { Lane, type Share } from './lane.js';

const renewalsPerLease = 4;
/** A timer may fire this much before the database thinks a call due. */
const timerSlackMs = 2;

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
    private readonly gate: ConnectorGate,
    private readonly timing: CallTiming,
    private readonly metrics: Metrics,
    private readonly tasks: PeriodicTasks,
    @Inject(loggerToken) private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.due.reserve = this.#reserve;
    this.due.admits = this.#admits;
    this.gate.on('back', this.#wake);
    this.due.on('queued', (connector, calls) => {
      this.#laneOf(connector).backlog.adjust(calls);
      this.#wake(connector);
    });
    this.due.on('released', () => {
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

  /**
   * Where a proposal waits, with no lock held, until it may add its calls. Resolves to what it calls once it is
   * decided. Throws `overloaded` if a connector is too far behind.
   */
  async waitForRoom(demands: readonly Demand[], caller: unknown): Promise<() => void> {
    const rooms = await Promise.all(
      demands.map(({ connector, calls }) => this.#laneOf(connector).backlog.wait(caller, calls)),
    );
    const leave = (): void => {
      for (const room of rooms) room?.();
    };
    if (!rooms.includes(undefined)) return leave;
    leave();
    const message =
      'The other system is too far behind with earlier calls. Nothing was decided. Try again shortly.';
    throw new CountersignError('overloaded', message);
  }

  #laneOf(connector: string): Lane {
    let lane = this.#lanes.get(connector);
    if (!lane) {
      lane = new Lane(connector, this.gate.outageOf(connector), this.timing.backlogWaitMs);
      this.#lanes.set(connector, lane);
    }
    return lane;
  }

  /** Reads that start at once add nothing to the backlog. */
  readonly #admits = ({ connector, calls, reads }: Demand): boolean => {
    const lane = this.#laneOf(connector);
    return (reads === calls && reads <= lane.placesFor('reads')) || lane.backlog.admits(calls);
  };

  readonly #reserve = (connector: string, isRead: boolean): Reservation | undefined => {
    const lane = this.#laneOf(connector);
    const share = isRead ? 'reads' : 'calls';
    // Calls that already wait go first, and a claim that is under way counts on the free places.
    const isBehind = !isRead && (lane.isWoken || lane.isClaiming);
    if (this.#isStopping || isBehind || lane.placesFor(share) <= 0) return undefined;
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
    const { connector, inFlight, outage, backlog } = lane;
    lane.isClaiming = true;
    try {
      while (lane.isWoken && !this.#isStopping) {
        // Read before the places, so that a pause which ends in between still leaves a timer.
        const { waitMs } = outage;
        const limit = lane.placesFor('calls');
        if (limit <= 0) {
          clearTimeout(lane.pause);
          if (waitMs > 0) lane.pause = setTimeout(this.#wake, waitMs + timerSlackMs, connector).unref();
          break;
        }
        lane.isWoken = false;
        const { queued } = backlog;
        const { claims, left } = await this.store.claim(connector, {
          limit,
          countUpTo: 2 * maxBacklog,
          leaseMs: this.timing.leaseMs,
          // Their leases may have run out in an outage, and their ends are still to be recorded.
          except: [...inFlight].map(({ call }) => call.id),
        });
        if (left > 0) lane.isWoken = true;
        backlog.adjust(left - queued);
        for (const claim of claims) this.#start(this.#send(claim, lane, 'calls'));
      }
    } finally {
      lane.isClaiming = false;
    }
  }

  /** Takes a place in the lane at once. The next call can have it while this one's end is being stored. */
  async #send(
    coming: ClaimedCall | Promise<ClaimedCall | undefined>,
    lane: Lane,
    share: Share,
  ): Promise<void> {
    const { connector, inFlight, sending, unrecorded } = lane;
    const free = (count: Lane['sending']): void => {
      count[share]--;
      if (lane.isWoken) this.#wake(connector);
    };
    sending[share]++;
    unrecorded[share]++;
    const claim = coming instanceof Promise ? await coming : coming;
    if (!claim) {
      free(sending);
      free(unrecorded);
      return;
    }
    inFlight.add(claim);
    try {
      const startMs = performance.now();
      const { succeeded, retryMs, record } = await this.sender
        .attempt(claim, lane.outage)
        .catch((error: unknown) => {
          free(sending);
          throw error;
        });
      const hasEnded = retryMs === undefined;
      if (share === 'calls') lane.noteAttempt(performance.now() - startMs, { succeeded, hasEnded });
      // A connector that turns calls away, as with 429, would otherwise get them as fast as it can refuse.
      if (hasEnded) free(sending);
      else setTimeout(free, this.timing.firstRetryMs / 4, sending).unref();
      await record();
      if (!hasEnded) setTimeout(this.#wake, retryMs + timerSlackMs, connector).unref();
    } catch (error) {
      this.logger.warn({ err: error, call: claim.call.id }, 'an attempt at a call could not be recorded');
    }
    inFlight.delete(claim);
    free(unrecorded);
  }

  readonly #renew = (): void => {
    const claims = [...this.#lanes.values()].flatMap(({ inFlight }) => [...inFlight]);
    if (claims.length > 0) this.#start(this.store.renew(claims, this.timing.leaseMs));
  };

  async #check(): Promise<void> {
    await this.continuity.check();
    const open = { queued: 0, unknown: 0 };
    for (const { connector, queued, unknown, claimable } of await this.store.openCalls()) {
      open.queued += queued;
      open.unknown += unknown;
      if (claimable) this.#wake(connector);
    }
    // Its calls may have been cancelled, frozen or sent by another replica.
    for (const { connector, backlog } of this.#lanes.values()) if (backlog.queued > 0) this.#wake(connector);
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
