import type { TokenKind } from '../contract/contract.js';
import { actorOf, type Identity } from '../decision/actor.js';
import { retryAfterSeconds } from '../http/limits.js';
import { Problem } from '../http/problem.js';
import type { ContractStore } from '../store/contract-store.js';
import type { Logger } from '../telemetry/logger.js';
import type { Metrics } from '../telemetry/metrics.js';
import { Account } from './account.js';
import type { QuotaSettings } from './quota-settings.js';

export const overQuotaCode = 'over_quota';
export const maxAccountsPerKind = 20_000;
const callerReportIntervalMs = 60_000;
const reportIntervalMs = 1_000;

const quotas = {
  inFlight: { label: 'in_flight', excess: 'has too many requests, or bytes, waiting for a decision' },
  denials: { label: 'denials', excess: 'has had too many denials, holds and dry runs' },
  logBytes: { label: 'log_bytes', excess: 'has stored too much with denials, holds and dry runs' },
  fetches: { label: 'fetches', excess: 'has caused too many fetches of facts' },
};

interface Parts {
  readonly contracts: Pick<ContractStore, 'latest'>;
  readonly metrics: Pick<Metrics, 'throttled'>;
  readonly logger: Logger;
}

/** Stands before the queue. A caller is a subject and a token kind, so new tokens or agent names gain nothing. */
export class Quotas {
  readonly #accounts: Record<TokenKind, Map<string, Account>> = {
    agent: new Map(),
    human: new Map(),
    service: new Map(),
  };
  #reportedAtMs = -Infinity;

  constructor(
    private readonly settings: QuotaSettings,
    private readonly parts: Parts,
  ) {}

  /** Throws a 429 problem, or returns the account, to which the same amounts must be released. */
  admit(identity: Identity, requests: number, bytes: number, nowMs: number): Account {
    const contract = this.parts.contracts.latest;
    const kind = contract ? actorOf(contract, identity).kind : 'agent';
    const { subject } = identity;
    const account = this.#accounts[kind].get(subject) ?? this.#open(this.#accounts[kind], subject);
    const isBlocked = account.blockedUntilMs > nowMs;
    // A lone request always fits, or no wait would help it.
    const isFull =
      account.inFlight > 0 &&
      (account.inFlight + requests > this.settings.inFlight ||
        account.inFlightBytes + bytes > this.settings.inFlightBytes);
    if (isBlocked || isFull) throw this.#refuse(account, subject, kind, nowMs);
    account.inFlight += requests;
    account.inFlightBytes += bytes;
    return account;
  }

  /** When full, forgets the half that owe least, so a crowd of new callers does not clear a flooder's debt. */
  #open(accounts: Map<string, Account>, subject: string): Account {
    if (accounts.size >= maxAccountsPerKind) {
      const idle = [...accounts].filter(([, { inFlight }]) => inFlight === 0);
      idle.sort(([, a], [, b]) => a.wholeAtMs - b.wholeAtMs);
      for (const [forgotten] of idle.slice(0, maxAccountsPerKind / 2)) accounts.delete(forgotten);
    }
    const account = new Account(this.settings);
    accounts.set(subject, account);
    return account;
  }

  #refuse(account: Account, actor: string, kind: TokenKind, nowMs: number): Problem {
    const waitMs = account.blockedUntilMs - nowMs;
    const { label, excess } = quotas[waitMs > 0 ? account.overdrawn : 'inFlight'];
    this.parts.metrics.throttled(label, kind);
    if (
      nowMs - account.reportedAtMs >= callerReportIntervalMs &&
      nowMs - this.#reportedAtMs >= reportIntervalMs
    ) {
      account.reportedAtMs = this.#reportedAtMs = nowMs;
      this.parts.logger.warn({ actor, kind, quota: label }, 'a caller is over its quota');
    }
    const seconds = String(Math.max(retryAfterSeconds, Math.ceil(waitMs / 1000)));
    const detail = `This caller ${excess}. Nothing was decided. Try again in ${seconds} s.`;
    return new Problem(429, overQuotaCode, detail, { 'retry-after': seconds });
  }
}
