import { isBounded } from '../../../core/analysis/reach/bound.js';
import { describeControl } from '../../../core/analysis/exposure/control.js';
import { withCurrency, type Figure } from '../../../core/analysis/exposure/describe.js';
import type { Measure } from '../../../core/analysis/exposure/measure.js';
import { pageColumns, section, wrap, wrappedTable } from './layout.js';
import type {
  ActionExposure,
  Amount,
  EffectExposure,
  Exposure,
  SendExposure,
} from '../../../core/analysis/exposure/exposure-report.js';
import { describeWaiver } from '../../../core/contract/waiver.js';

export function detailsText({ actions, reads, queries = [], agent_writable }: Exposure): string {
  const readRows = reads.map(({ entity, role, when }) => [entity, role, when ?? 'every record']);
  const queryRows = queries.map(({ query, roles, entity, fields, limit }) => [
    query,
    roles.join(', '),
    `up to ${limit} of ${entity}: ${fields.join(', ')}`,
  ]);
  const writableRows = agent_writable.map(({ target, reason, ...terms }) => [
    target,
    (terms.actions ?? terms.direction) ? `${reason} (${describeWaiver(terms)})` : reason,
  ]);
  return [
    'Each action by itself. A span that is not listed has no bound of its own.',
    ...(actions.length > 0 ? actions.map(actionText) : ['No agent role may write anything.']),
    ...section('Reads', [wrappedTable(['ENTITY', 'ROLE', 'WHERE'], readRows)]),
    ...section('Queries, within those reads', [wrappedTable(['QUERY', 'ROLES', 'SHOWS'], queryRows)]),
    ...section('Declared agent_writable', [wrappedTable(['TARGET', 'REASON'], writableRows)]),
  ].join('\n\n');
}

export function actionText({
  action,
  description,
  effects = [],
  calls,
  facts = [],
  sends = [],
  roles,
  needs_person,
  inputs,
  writes,
  amounts,
  warnings,
}: ActionExposure): string {
  const figures = merged([
    ...(calls ? [['(calls)', figureRows(calls).filter(([span]) => span !== 'per call')] as const] : []),
    ...(sends.length > 0 && effects.length === 0 ? [] : [['(writes)', figureRows(writes)] as const]),
    ...sends.map(({ operation, times }) => [`(${operation})`, figureRows(times)] as const),
    ...amounts.map(
      (each) => [amountLabel(each, calls !== undefined), figureRows(each, each.currency)] as const,
    ),
  ]);
  const title = wrap(`${action}, held by ${roles.join(', ')}`, pageColumns).join('\n');
  const inputRows = inputs
    .flatMap(({ parts = [], ...input }) =>
      parts.some((part) => describeControl(part) !== describeControl(input)) ? [input, ...parts] : [input],
    )
    .map((input) => [input.name, describeControl(input)]);
  const warningRows = warnings.map(({ code, message }) => [code, message]);
  return section(title, [
    wrap(description ?? '', pageColumns - 2)
      .filter(Boolean)
      .map((line) => `  ${line}`)
      .join('\n'),
    wrappedTable(['INPUT', 'CONTROL'], inputRows),
    wrappedTable(
      ['FACT', 'FROM', 'SCOPE'],
      facts.map(({ name, operation, scope }) => [name, operation, scope ?? 'none']),
    ),
    wrappedTable(['EFFECT', 'MADE BY', 'FIELDS'], [...effects.map(effectRow), ...sends.map(sendRow)]),
    needs_person
      ? '  It always needs a person, or is denied: the agent alone writes nothing.'
      : wrappedTable(['WHAT', 'SPAN', 'AT MOST'], figures),
    wrappedTable(['WARNING', 'WHY'], warningRows),
  ]).join('');
}

function effectRow({ operation, entity, fields, needs_person }: EffectExposure): string[] {
  return [`${operation} ${entity}`, needs_person ? 'approval only' : 'the agent', fields.join(', ')];
}

function sendRow({ operation, arguments: args, needs_person }: SendExposure): string[] {
  const controls = args.map((argument) => `${argument.name} (${describeControl(argument)})`);
  return [`call ${operation}`, needs_person ? 'approval only' : 'the agent', controls.join(', ')];
}

function amountLabel({ field, kind }: Amount, isNamed: boolean): string {
  if (kind === 'sent') return `${field} sent`;
  return isNamed && kind !== 'input' ? `${field} ${kind === 'increase' ? 'up' : 'down'}` : field;
}

function figureRows(
  { per_call, per_anchor, per_window, per_day, in_total }: Measure,
  currency?: string,
): string[][] {
  const shown = (figure: Figure): string => withCurrency(figure, currency);
  const spans = [
    ...per_anchor
      .filter(({ bound }) => isBounded(bound))
      .map((figure) => [`per ${figure.anchor}`, shown(figure)]),
    ...per_window.map((figure) => [`per ${figure.window}`, shown(figure)]),
    ...(per_window.length > 0 && per_window.every(({ window }) => window !== '24h')
      ? [['per day', shown(per_day)]]
      : []),
  ];
  if (spans.length === 0 && !isBounded(per_call.bound) && !isBounded(in_total.bound))
    return [['any span', in_total.text]];
  return [['per call', shown(per_call)], ...spans, ['in total', shown(in_total)]];
}

/** A quantity whose figures are those of an earlier one points to it. */
function merged(blocks: readonly (readonly [what: string, rows: string[][]])[]): string[][] {
  return blocks.flatMap(([what, rows]) => {
    const [first = what] = blocks.find(([, other]) => JSON.stringify(other) === JSON.stringify(rows)) ?? [];
    if (first !== what && rows.length > 1) return [[what, 'any span', `as for ${first}`]];
    return rows.map((row, at) => [at === 0 ? what : '', ...row]);
  });
}
