/** What a replay tells its caller. It holds only what the log shows an auditor, and the contract's own words. */

type Outcome = 'allowed' | 'pending' | 'denied';

/** Why a decision could not be made again. */
export const untoldReasons = {
  denied: 'were denied, so their values were not kept',
  not_kept:
    'have no kept request: imports, holds that were refused, and those that expired, were erased or were made by 0.1.0',
  held_earlier: 'approve a proposal that was held before this span, or that could not be told',
  facts: 'need a fact that was not fetched then',
  conversation: 'ask the conversation something that was not asked then',
  rows: "need an application's rows that were not read then",
  totals: 'need a total that was not read then',
  records: 'need a record as it can no longer be had, such as an erased one',
  bound_value: 'need a value that a binding replaced then',
  sensitive: 'hold sensitive values that you may not read, and the contract tests those in a new way',
} as const;
export type UntoldReason = keyof typeof untoldReasons;

export interface RuleName {
  readonly stage: string;
  readonly rule: string;
  readonly field: string | null;
}

export interface ChangedDecision {
  readonly decision: string;
  readonly was: Outcome;
  readonly now: Outcome;
  readonly at: string;
  readonly action: string;
  readonly actor: string;
  readonly agent: string | null;
  /** The rules that would deny or hold it or, if it would now be allowed, those that held it. */
  readonly rules: readonly RuleName[];
}

export interface RuleChanges extends RuleName {
  readonly now: Outcome;
  readonly message: string;
  readonly count: number;
  /** The first few. */
  readonly examples: readonly Omit<ChangedDecision, 'rules'>[];
}

export interface ReplayReport {
  readonly contract: string;
  readonly since: string;
  /** How many decisions were made again. */
  readonly replayed: number;
  /** How many of those would have another outcome, by that outcome. */
  readonly newly: Readonly<Record<Outcome, number>>;
  /** Most changes first. */
  readonly rules: readonly RuleChanges[];
  /** Unchanged decisions that read a record which a newly denied or held one wrote. */
  readonly built_on_changed: number;
  /** Reasons with no decision are left out. */
  readonly untold: Readonly<Partial<Record<UntoldReason, number>>>;
  /** Limits whose first windows reach back to spending that is not known, so they may have denied more. */
  readonly incomplete_limits: readonly string[];
}

export interface ReplayProgress {
  /** Both count log entries, those that fill the first windows included. */
  readonly done: number;
  readonly total: number;
}

/** One line of a replay's answer. The last has the report. */
export type ReplayEvent =
  | { readonly progress: ReplayProgress; readonly changed: readonly ChangedDecision[] }
  | { readonly report: ReplayReport };

export const newlyWords: Readonly<Record<Outcome, string>> = {
  denied: 'newly denied',
  pending: 'newly held',
  allowed: 'no longer held',
};

export function ruleLabel({ rule, field }: RuleName): string {
  return field === null ? rule : `${rule} (${field})`;
}

export function headlineOf({ replayed, newly, since }: ReplayReport): string {
  const changes = (['denied', 'pending', 'allowed'] as const)
    .filter((outcome) => newly[outcome] > 0)
    .map((outcome) => `${newly[outcome]} ${newlyWords[outcome]}`);
  const decisions = `${replayed} ${replayed === 1 ? 'decision' : 'decisions'}`;
  return `Replayed ${decisions} since ${since}: ${changes.join(', ') || 'no outcome would change'}.`;
}

/** What the figures leave out, a sentence each. */
export function caveatsOf(report: ReplayReport): string[] {
  const { untold, built_on_changed: builtOn, incomplete_limits: limits } = report;
  return [
    ...Object.entries(untold).map(
      ([reason, count]) => `Cannot tell of ${count} that ${untoldReasons[reason as UntoldReason]}.`,
    ),
    ...(builtOn > 0
      ? [
          `${builtOn} unchanged read a record that a newly denied or held decision wrote, and might have gone otherwise too.`,
        ]
      : []),
    ...(limits.length > 0
      ? [
          `Some spending before the kept requests is not known, so these limits may have stopped more: ${limits.join(', ')}.`,
        ]
      : []),
  ];
}
