import type { TokenKind } from '../../../core/contract/contract.js';
import type { DecisionLeaf } from '../../../core/log/leaf.js';
import type { QuotaSettings } from '../settings/quota-settings.js';
import type { TimeShare } from './time-share.js';

/** Requests without a token are told apart by their address alone. */
export type CallerKind = TokenKind | 'anonymous';

export type BudgetName = 'denials' | 'logBytes' | 'fetches' | 'resultBytes';

/** A leaf's keys, ids, times and hashes. Adding lengths spares writing it out a second time. */
const fixedLeafBytes = 400;
const fixedFindingBytes = 200;
/** A hash in the leaf, and its row in the index. */
const refusedValueBytes = 100;

/**
 * What one caller is using. A cost is known only afterwards, so a budget can be overdrawn by the
 * requests in flight. The caller then waits until that is repaid, which keeps the sustained rate exact.
 */
export class Account {
  inFlight = 0;
  inFlightBytes = 0;
  /** Answers that have been made and have not yet left. */
  answerBytes = 0;
  /** Reads that are making their answer, and those that wait to, in order. */
  turns = 0;
  readonly waiting = new Set<() => void>();
  /** Until then, `overdrawn` is below zero. */
  blockedUntilMs = 0;
  overdrawn: BudgetName = 'denials';
  reportedAtMs = -Infinity;
  /** When each budget will be whole again. */
  readonly #wholeAtMs = { denials: 0, logBytes: 0, fetches: 0, resultBytes: 0 };

  constructor(
    readonly kind: CallerKind,
    readonly subject: string,
    private readonly settings: QuotaSettings,
    readonly time: TimeShare,
    readonly tenant?: string,
  ) {}

  /** An allowed write or call is free: the contract's limits bound those, but cannot count an action that makes none. */
  charge(leaf: DecisionLeaf, requestBytes: number, nowMs: number): void {
    if (leaf.records.length > 0 || leaf.calls || leaf.freeze) return;
    let bytes = fixedLeafBytes + leaf.actor.length + (leaf.agent?.length ?? 0);
    for (const { message, field } of leaf.findings)
      bytes += fixedFindingBytes + message.length + (field?.length ?? 0);
    for (const { hashes } of leaf.values ?? []) bytes += hashes.length * refusedValueBytes;
    // A held proposal is stored whole.
    if (leaf.outcome === 'pending' && !leaf.dry_run) bytes += requestBytes;
    this.spend('denials', 1, nowMs);
    this.spend('logBytes', bytes, nowMs);
  }

  spend(name: BudgetName, amount: number, nowMs: number): void {
    const { burst, perSecond } = this.settings[name];
    const wholeAtMs = Math.max(this.#wholeAtMs[name], nowMs) + (amount * 1000) / perSecond;
    this.#wholeAtMs[name] = wholeAtMs;
    const repaidAtMs = wholeAtMs - (burst * 1000) / perSecond;
    if (repaidAtMs <= this.blockedUntilMs) return;
    this.blockedUntilMs = repaidAtMs;
    this.overdrawn = name;
  }

  isOverdrawn(name: BudgetName, nowMs: number): boolean {
    const { burst, perSecond } = this.settings[name];
    return this.#wholeAtMs[name] - nowMs > (burst * 1000) / perSecond;
  }

  /** From then on, a new account would be no different. */
  get wholeAtMs(): number {
    return Math.max(this.time.wholeAtMs, ...Object.values(this.#wholeAtMs));
  }
}
