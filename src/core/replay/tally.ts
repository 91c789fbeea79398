import type { Finding, Outcome } from '../decision/decision.js';
import type { DecisionLeaf } from '../log/leaf.js';
import type { ChangedDecision, ReplayReport, RuleChanges, UntoldReason } from './report.js';

const maxExamples = 3;

/** Counts what a replay finds. The changes themselves are handed on page by page, so they take no memory. */
export class Tally {
  #replayed = 0;
  #builtOnChanged = 0;
  #changed: ChangedDecision[] = [];
  readonly #newly = { allowed: 0, pending: 0, denied: 0 };
  readonly #untold: Partial<Record<UntoldReason, number>> = {};
  readonly #rules = new Map<string, RuleChanges>();

  untold(reason: UntoldReason): void {
    this.#untold[reason] = (this.#untold[reason] ?? 0) + 1;
  }

  unchanged(isBuiltOnChanged: boolean): void {
    this.#replayed += 1;
    if (isBuiltOnChanged) this.#builtOnChanged += 1;
  }

  changed(leaf: DecisionLeaf, now: Outcome, findings: readonly Finding[]): void {
    this.#replayed += 1;
    this.#newly[now] += 1;
    const { decision, outcome: was, at, actor, agent } = leaf;
    const example = { decision, was, now, at, action: leaf.action ?? '', actor, agent };
    const effects = now === 'denied' ? ['deny', 'freeze'] : ['confirm'];
    const reasons = new Map(
      (now === 'allowed' ? leaf.findings : findings)
        .filter(({ effect }) => effects.includes(effect))
        .map(({ stage, rule, field, message }) => [
          JSON.stringify([now, stage, rule, field]),
          { stage, rule, field, message },
        ]),
    );
    for (const [key, reason] of reasons) {
      const { count = 0, examples = [], message = reason.message } = this.#rules.get(key) ?? {};
      const shown = examples.length < maxExamples ? [...examples, example] : examples;
      this.#rules.set(key, { ...reason, message, now, count: count + 1, examples: shown });
    }
    this.#changed.push({
      ...example,
      rules: [...reasons.values()].map(({ stage, rule, field }) => ({ stage, rule, field })),
    });
  }

  /** The changes since it was last called. */
  takeChanged(): ChangedDecision[] {
    const changed = this.#changed;
    this.#changed = [];
    return changed;
  }

  get figures(): Omit<ReplayReport, 'contract' | 'since' | 'incomplete_limits'> {
    return {
      replayed: this.#replayed,
      newly: this.#newly,
      rules: [...this.#rules.values()].sort((a, b) => b.count - a.count),
      built_on_changed: this.#builtOnChanged,
      untold: this.#untold,
    };
  }
}
