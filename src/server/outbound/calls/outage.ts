import type { Delivery } from '../connectors/delivery.js';

/** So many attempts in a row that find nobody there make an outage. */
export const failuresBeforeOutage = 5;
/** The longest pause between attempts during an outage, as a multiple of the first. */
const maxPauseFactor = 16;

const unanswered = ['dns', 'tls', 'connect', 'connect_timeout', 'timeout', 'connection_lost', 'process'];
/** A gateway's words for the same. A 500 is left out, since one caller's input can cause it. */
const gatewayStatuses = [502, 503, 504];

/** Whether a connector is down, as one replica sees it. Its queued calls then go one at a time, ever more slowly. */
export class Outage {
  #failures = 0;
  #pauseMs = 0;
  #resumeAtMs = 0;

  constructor(private readonly firstPauseMs: number) {}

  get isOn(): boolean {
    return this.#failures >= failuresBeforeOutage;
  }

  /** Until the next attempt may start. */
  get waitMs(): number {
    return this.isOn ? Math.max(0, this.#resumeAtMs - performance.now()) : 0;
  }

  record(delivery: Delivery): void {
    if (!findsNobody(delivery)) {
      // A call that was stopped on this side says nothing of the other.
      if (delivery.kind !== 'refused' || delivery.status !== undefined) this.#failures = this.#pauseMs = 0;
      return;
    }
    this.#failures++;
    // Attempts that fail together lengthen the pause once.
    if (!this.isOn || this.waitMs > 0) return;
    this.#pauseMs = Math.min(2 * this.#pauseMs || this.firstPauseMs, this.firstPauseMs * maxPauseFactor);
    this.#resumeAtMs = performance.now() + this.#pauseMs;
  }
}

/** Outlasts the closing of a tenant, which would otherwise begin anew with a full lane each time that it is opened. */
export class Outages {
  readonly #outages = new Map<string, Outage>();

  constructor(private readonly firstPauseMs: number) {}

  /** Tenants share none: their addresses and accounts may differ, and one must not be able to pause another's calls. */
  of(tenantId: string | undefined, connector: string): Outage {
    const key = `${tenantId ?? ''} ${connector}`;
    let outage = this.#outages.get(key);
    if (!outage) this.#outages.set(key, (outage = new Outage(this.firstPauseMs)));
    return outage;
  }
}

function findsNobody(delivery: Delivery): boolean {
  if (delivery.kind === 'succeeded') return false;
  // Its token endpoint is down, which comes to the same.
  if (delivery.kind === 'not_sent' && delivery.cause === 'oauth') return true;
  return unanswered.includes(delivery.cause) || gatewayStatuses.includes(delivery.status ?? 0);
}
