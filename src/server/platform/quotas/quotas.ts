import { actorOf, type Identity } from '../../../core/decision/actor.js';
import type { CallRow } from '../../../store/calls/call-rows.js';
import type { ContractStore } from '../../../store/contracts/contract-store.js';
import type { WorkClock } from '../../../store/work-clock.js';
import type { Logger } from '../telemetry/logger.js';
import type { Metrics } from '../telemetry/metrics.js';
import { Account, type CallerKind } from './account.js';
import type { QuotaSettings } from '../settings/quota-settings.js';
import { ServiceError, unavailable } from '../errors/service-error.js';
import { Ticket, type Capacity } from './ticket.js';
import { Loads } from './loads.js';
import { TimeShare } from './time-share.js';

export const maxAccountsPerKind = 20_000;
const callerReportIntervalMs = 60_000;
const reportIntervalMs = 1_000;
const reportedWaitMs = 1_000;

const quotas = {
  inFlight: { label: 'in_flight', excess: 'has too many requests, or bytes, under way' },
  memory: { label: 'memory', excess: 'would take too much of the memory that the service has left' },
  time: { label: 'time', excess: 'has asked for more work than its share of a busy service' },
  denials: { label: 'denials', excess: 'has had too many denials, holds and dry runs' },
  logBytes: { label: 'log_bytes', excess: 'has stored too much with denials, holds and dry runs' },
  fetches: { label: 'fetches', excess: 'has caused too many fetches of facts' },
  resultBytes: { label: 'result_bytes', excess: 'has been given too much by its calls' },
};

interface Parts {
  readonly contracts: Pick<ContractStore, 'latest'>;
  readonly metrics: Pick<Metrics, 'throttled' | 'paced'>;
  readonly clock: WorkClock;
  readonly logger: Logger;
}

/**
 * Every request gets a ticket here before its body is read. A caller is a tenant, a subject and a token kind, so
 * new tokens or agent names gain nothing.
 */
export class Quotas {
  readonly #accounts: Record<CallerKind, Map<string, Account>> = {
    agent: new Map(),
    human: new Map(),
    service: new Map(),
    anonymous: new Map(),
  };
  /** The time of all who show no valid token. An address would tell little: it may be a proxy's, or one of many. */
  readonly strangers: TimeShare;
  /** Health checks have their own, so that they never wait behind a flood of anything else. */
  readonly probes: TimeShare;
  readonly #capacity: Capacity;
  readonly #loads: Loads;
  #reportedAtMs = -Infinity;

  constructor(
    private readonly settings: QuotaSettings,
    private readonly parts: Parts,
  ) {
    this.#loads = new Loads(parts.clock, settings.timePercent / 100);
    this.strangers = new TimeShare(this.#loads);
    this.probes = new TimeShare(this.#loads);
    this.#capacity = {
      settings,
      clock: parts.clock,
      usedBytes: 0,
      usedByTenant: new Map(),
      refuse: (account, shortage) => this.#refuse(account, shortage, performance.now()),
    };
  }

  /** Throws `over_quota` or `overloaded`, or returns a ticket, which must be released. */
  admit(account: Account, places: number, bytes: number): Ticket {
    const ticket = new Ticket(account, this.#capacity);
    ticket.take(bytes, places);
    return ticket;
  }

  /** The account to charge for a decision. Throws `over_quota` while one of its budgets is overdrawn. */
  solventAccount(identity: Identity, nowMs: number): Account {
    const account = this.accountOf(identity);
    if (account.blockedUntilMs <= nowMs) return account;
    throw this.#refuse(account, account.overdrawn, nowMs, account.blockedUntilMs - nowMs);
  }

  /** Whom to charge for a call, which may be sent long after its request. It does not say if a person or a service made it. */
  accountsBehind({ actor, agent }: Pick<CallRow, 'actor' | 'agent'>, tenant?: string): Account[] {
    const kinds = agent === null ? (['human', 'service'] as const) : (['agent'] as const);
    return kinds.map((kind) => this.#account(kind, actor ?? '', tenant));
  }

  /** What follows is work that an orchestrator does for this user, and waits for that user's share of time. */
  workFor(userName: string, tenant: string | undefined): Promise<void> {
    return this.parts.clock.yield(this.#account('agent', userName, tenant).time);
  }

  /** Notes that a request has waited for its caller's share of time. */
  paced(account: Account, waitedMs: number): void {
    this.parts.metrics.paced(account.kind, waitedMs / 1000);
    if (waitedMs >= reportedWaitMs) this.#report(account, quotas.time.label, performance.now());
  }

  /** The refusal of a request that has waited as long as it may. */
  outOfTime(account: Account): ServiceError {
    return this.#refuse(account, 'time', performance.now());
  }

  /** A caller without a token is its address. */
  accountOf(caller: Identity | string): Account {
    if (typeof caller === 'string') return this.#account('anonymous', caller);
    const contract = this.parts.contracts.latest;
    const kind = contract ? actorOf(contract, caller).kind : 'agent';
    return this.#account(kind, caller.subject, caller.tenant);
  }

  #account(kind: CallerKind, subject: string, tenant?: string): Account {
    const key = tenant === undefined ? subject : `${tenant}\0${subject}`;
    return this.#accounts[kind].get(key) ?? this.#open(kind, subject, key, tenant);
  }

  /** When full, forgets the half that owe least, so a crowd of new callers does not clear a flooder's debt. */
  #open(kind: CallerKind, subject: string, key: string, tenant?: string): Account {
    const accounts = this.#accounts[kind];
    if (accounts.size >= maxAccountsPerKind) {
      const idle = [...accounts].filter(([, { inFlight }]) => inFlight === 0);
      const debts = idle.map(([key, { wholeAtMs }]) => ({ key, wholeAtMs }));
      debts.sort((a, b) => a.wholeAtMs - b.wholeAtMs);
      for (const forgotten of debts.slice(0, maxAccountsPerKind / 2)) accounts.delete(forgotten.key);
    }
    const time = kind === 'anonymous' ? this.strangers : new TimeShare(this.#loads);
    const account = new Account(kind, subject, this.settings, time, tenant);
    accounts.set(key, account);
    return account;
  }

  #refuse(account: Account, quota: keyof typeof quotas, nowMs: number, waitMs = 0): ServiceError {
    const { label, excess } = quotas[quota];
    this.parts.metrics.throttled(label, account.kind);
    this.#report(account, label, nowMs);
    const seconds = Math.max(1, Math.ceil(waitMs / 1000));
    const detail = `This caller ${excess}. Nothing was decided. Try again in ${seconds} s.`;
    if (quota === 'memory') return unavailable('overloaded', detail);
    return new ServiceError('over_quota', detail, { retryAfterSeconds: seconds });
  }

  #report(account: Account, quota: string, nowMs: number): void {
    if (nowMs - account.reportedAtMs < callerReportIntervalMs) return;
    if (nowMs - this.#reportedAtMs < reportIntervalMs) return;
    account.reportedAtMs = this.#reportedAtMs = nowMs;
    this.parts.logger.warn(
      { actor: account.subject, kind: account.kind, quota },
      'a caller is over its quota',
    );
  }
}
