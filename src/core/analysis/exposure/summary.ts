import { quoted } from '../../contract/wording.js';
import { isBounded, most } from '../reach/bound.js';
import { figureOf, withCurrency } from './describe.js';
import type {
  ActionExposure,
  Amount,
  Exposure,
  RankedWarning,
  Severity,
  Summary,
  Unbounded,
} from './exposure-report.js';
import { countedMovements, groupsOf, movedBy, type MeasuredAction, type Movement } from './moves.js';

/** The most serious first: a way round a rule, then a rule that holds less than it seems to, then what is only worth knowing. */
const severities: Readonly<Record<string, Severity>> = {
  skips_approval: 'high',
  uncovered_action: 'high',
  uncovered_role: 'high',
  trusts_unknown: 'high',
  looser_when_tainted: 'high',
  unscoped_fact: 'high',
  creatable_anchor: 'high',
  writable_anchor: 'medium',
  negative_amount: 'medium',
  repeatable: 'medium',
  raised_again: 'medium',
  observed_limit: 'medium',
  chosen_key: 'low',
  per_agent: 'low',
  confirm_limit: 'low',
};
const levels: readonly Severity[] = ['high', 'medium', 'low'];

const verbs: Record<Amount['kind'], string> = {
  input: 'can be asked for',
  sent: 'can be sent',
  increase: 'can rise',
  decrease: 'can fall',
};

export function summaryOf(measured: readonly MeasuredAction[], reads: Exposure['reads']): Summary {
  const actions = measured.map(({ exposure }) => exposure);
  const movements = measured.flatMap(countedMovements);
  return {
    moves: movedBy(movements),
    unbounded: [...unboundedAmounts(movements), ...unboundedCalls(actions), ...unboundedReads(reads)],
    warnings: ranked(actions),
  };
}

function unboundedAmounts(movements: readonly Movement[]): Unbounded[] {
  const open = movements.filter(({ amount }) => !isBounded(amount.per_day.bound));
  const isMoney = ({ leaf }: Movement): number => Number(leaf.shape.type === 'currency');
  return groupsOf(
    open.toSorted((a, b) => isMoney(b) - isMoney(a)),
    ({ name, amount }) => `${name} ${amount.kind}`,
  ).map((group) => {
    const [{ name, amount }] = group;
    const call = figureOf(most(group.map((each) => each.amount.per_call.bound)));
    const how = isBounded(call.bound)
      ? `call after call, each of at most ${withCurrency(call, amount.currency)}`
      : 'without bound in one call';
    return {
      kind: 'amount',
      actions: group.map(({ action }) => action),
      message: `${quoted(name)} ${verbs[amount.kind]} ${how}.`,
    };
  });
}

function unboundedCalls(all: readonly ActionExposure[]): Unbounded[] {
  const isOpen = ({ writes, sends = [] }: ActionExposure): boolean =>
    [writes, ...sends.map(({ times }) => times)].some(({ per_day }) => !isBounded(per_day.bound));
  const actions = all.filter(isOpen).map(({ action }) => action);
  return actions.length > 0 ? [{ kind: 'calls', actions, message: 'No limit counts the calls.' }] : [];
}

function unboundedReads(reads: Exposure['reads']): Unbounded[] {
  const entities = new Set(reads.filter(({ when }) => when === null).map(({ entity }) => quoted(entity)));
  const message = `Every record of ${[...entities].join(', ')} can be read.`;
  return entities.size > 0 ? [{ kind: 'read', actions: [], message }] : [];
}

function ranked(actions: readonly ActionExposure[]): RankedWarning[] {
  const all = actions.flatMap(({ action, warnings }) => warnings.map((warning) => ({ action, warning })));
  const codes = Object.keys(severities);
  return groupsOf(all, ({ warning }) => warning.message)
    .map((group): RankedWarning => {
      const { code, message, severity = severities[code] ?? 'high' } = group[0].warning;
      return { code, severity, message, actions: group.map(({ action }) => action) };
    })
    .sort(
      (a, b) =>
        levels.indexOf(a.severity) - levels.indexOf(b.severity) ||
        codes.indexOf(a.code) - codes.indexOf(b.code) ||
        b.actions.length - a.actions.length,
    );
}
