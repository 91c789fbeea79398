import type { Changes } from '../../../core/analysis/exposure/changes.js';
import { withCurrency } from '../../../core/analysis/exposure/describe.js';
import type { Summary } from '../../../core/analysis/exposure/exposure-report.js';
import { counted } from '../../../core/contract/wording.js';
import { pageColumns, section, wrap, wrappedTable } from './layout.js';

const fewWarnings = 5;
const fewUnbounded = 8;
const fewActions = 4;

/** Unless `isWhole`, each list is cut to what fits a glance. */
export function summaryText({ moves, unbounded, warnings }: Summary, isWhole = false): string {
  const figures = moves.flatMap(({ unit, currency, per_day, rest_per_day: rest, in_total }) => [
    [
      unit.replace(/,.*/, ', …'),
      'in a day',
      rest
        ? `unbounded, and ${withCurrency(rest, currency)} apart from what is listed below`
        : withCurrency(per_day, currency),
    ],
    ['', 'in all', withCurrency(in_total, currency)],
  ]);
  const open = isWhole ? unbounded : unbounded.slice(0, fewUnbounded);
  const serious = isWhole
    ? warnings
    : warnings.filter(({ severity }) => severity !== 'low').slice(0, fewWarnings);
  const said = ({ message, actions }: { message: string; actions: readonly string[] }): string => {
    const named = isWhole ? actions : actions.slice(0, fewActions);
    const more = actions.length > named.length ? ` and ${String(actions.length - named.length)} more` : '';
    return named.length > 0 ? `${message} (${named.join(', ')}${more})` : message;
  };
  const leftOut = (count: number): string => (count > 0 ? `  ${String(count)} more in the details.` : '');
  return [
    ...section('The most that one fully hijacked agent can move, with no person involved', [
      wrappedTable(['WHAT', 'SPAN', 'AT MOST'], figures) || '  It can move no money, and no other number.',
    ]),
    ...section('Unbounded', [
      open.map((each) => `  - ${wrap(said(each), pageColumns - 4).join('\n    ')}`).join('\n') ||
        '  Nothing, within a day.',
      leftOut(unbounded.length - open.length),
    ]),
    ...section('Warnings', [
      wrappedTable(
        ['SEVERITY', 'WARNING', 'WHY'],
        serious.map((each) => [each.severity, each.code, said(each)]),
      ) ||
        (warnings.length > 0
          ? `  Only ${String(warnings.length)} of low severity, in the details.`
          : '  None.'),
      leftOut(serious.length > 0 ? warnings.length - serious.length : 0),
    ]),
  ].join('\n\n');
}

export function changesText({ moves, widenings, tightenings }: Changes): string {
  const figures = moves.map(({ unit, span, verdict, was, now }) => [
    unit,
    span === 'per_day' ? 'in a day' : 'in all',
    verdict.replace('_', ' '),
    `was ${was.text}, now ${now.text}`,
  ]);
  const wider = widenings.map(({ subject, verdict, message }) => [
    subject,
    verdict.replace('_', ' '),
    message,
  ]);
  const tighter = tightenings.map(({ subject, message }) => [subject, 'tightens', message]);
  const headings = ['SUBJECT', 'VERDICT', 'CHANGE'];
  return [
    ...section('The most that one fully hijacked agent can move', [
      wrappedTable(['WHAT', 'SPAN', 'VERDICT', 'CHANGE'], figures),
    ]),
    wider.length > 0
      ? `${counted(wider.length, 'change')} may let an agent do more than before.\n\n${wrappedTable(headings, wider)}`
      : 'Nothing widens: an agent can do no more than before.',
    ...section(`${counted(tighter.length, 'change tightens', 'changes tighten')} the contract.\n`, [
      wrappedTable(headings, tighter),
    ]),
  ].join('\n\n');
}
