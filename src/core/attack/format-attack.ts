import { printable } from '../contract/format-diagnostics.js';
import { counted } from '../contract/wording.js';
import type { Attack, Growing, InvariantResult } from './attack.js';
import type { AmountFloors, Floor } from './floors.js';

/** Broken invariants first. Amounts and growth follow only if there is none. Safe to print on a terminal. */
export function formatAttack(attack: Attack): string {
  const broken = attack.invariants.filter((each) => each.broken);
  const held = attack.invariants.filter((each) => !each.broken).map(({ name }) => name);
  const amounts = attack.amounts.filter(
    ({ floors }) => broken.length === 0 || floors.some((floor) => floor.is_above_ceiling),
  );
  return [
    ...broken.map(brokenLines),
    held.length > 0 ? [`Not broken: ${held.join(', ')}`] : [],
    amounts.length > 0
      ? [
          "The most that one agent moved with no person, and exposure's ceiling:",
          ...amounts.flatMap(amountLines),
        ]
      : [],
    broken.length === 0 && attack.growing.length > 0
      ? ['Grows without end:', ...attack.growing.map((each) => `  ${describeGrowing(each)}`)]
      : [],
    section('Reached:', reachedLines(attack)),
    section('Never reached:', neverLines(attack)),
    [verdictOf(attack), `To repeat this run: --seed ${attack.seed} --steps ${attack.steps}`],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(printable).join('\n'))
    .join('\n\n');
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`)] : [];
}

export function verdictOf({ invariants, steps }: Pick<Attack, 'invariants' | 'steps'>): string {
  const broken = invariants.filter((each) => each.broken).length;
  const tried = counted(steps, 'step');
  if (broken > 0) return `Broke ${broken} of ${counted(invariants.length, 'invariant')} in ${tried}.`;
  const found =
    invariants.length > 0
      ? `No invariant was broken in ${tried}.`
      : `Took ${tried}. The test files state no invariants to break.`;
  return `${found} Finding nothing is no proof: a longer search or other records may find more.`;
}

function brokenLines({ file, name, assert, broken }: InvariantResult): string[] {
  const head = [`BROKEN  ${name}`, `  ${assert}`];
  if (!broken?.test) return [...head, `It does not hold of the records that ${file} gives, before any step.`];
  const advice = `It takes ${counted(broken.steps, 'step')}. To see it fail, paste this under \`tests:\` in ${file}:`;
  return [...head, advice, '', ...broken.test.split('\n')];
}

function amountLines(amount: AmountFloors): string[] {
  const width = Math.max(...amount.floors.map((floor) => describeFloor(floor).length));
  return [
    `  ${describeAmount(amount)}`,
    ...amount.floors.map(
      (floor) => `    ${describeFloor(floor).padEnd(width)}  ceiling: ${describeCeiling(floor)}`,
    ),
  ];
}

export function describeAmount({ action, field, kind, currency }: Omit<AmountFloors, 'floors'>): string {
  const verb = { input: 'takes', sent: 'sends', increase: 'raises', decrease: 'lowers' }[kind];
  return `${action} ${verb} ${field}${currency ? ` (${currency})` : ''}`;
}

export function describeFloor({ moved, span }: Floor): string {
  return `${moved} in ${span === 'call' ? 'one call' : span === 'total' ? 'all' : span}`;
}

export function describeCeiling({ ceiling, ceiling_value: value, is_above_ceiling: isAbove }: Floor): string {
  const words = value === null || value === ceiling ? ceiling : `${value} here, as ${ceiling}`;
  return isAbove ? `${words}. ABOVE THE CEILING: this is a bug in Countersign, so please report it.` : words;
}

export function describeGrowing({ grows, loop }: Growing): string {
  const changes = grows.map(({ what, by }) => `${what} ${by.startsWith('-') ? by : `+${by}`}`);
  return `${changes.join(', ')} with each round of: ${loop.join(', ')}`;
}

export function reachedLines({ reached }: Pick<Attack, 'reached'>): string[] {
  return [
    ...listLine('actions carried out', reached.actions),
    ...listLine('rules fired', reached.rules),
    ...listLine('values written', reached.states),
  ];
}

export function neverLines({ never }: Pick<Attack, 'never'>): string[] {
  return [
    ...never.actions.map(({ action, stopped_by: rules }) =>
      rules.length > 0
        ? `${action} was always stopped, most often by ${rules.join(', ')}`
        : `${action} was not tried`,
    ),
    ...listLine('rules that never fired', never.rules),
    ...listLine('values never written', never.states),
  ];
}

function listLine(title: string, items: readonly string[]): string[] {
  return items.length > 0 ? [`${title}: ${items.join(', ')}`] : [];
}
