import stringWidth from 'string-width';
import { isBounded } from '../../../core/analysis/reach/bound.js';
import { describeControl } from '../../../core/analysis/exposure/control.js';
import type { Figure } from '../../../core/analysis/exposure/describe.js';
import type { Measure } from '../../../core/analysis/exposure/measure.js';
import type { Widening } from '../../../core/analysis/exposure/widenings.js';
import { counted } from '../../../core/contract/wording.js';
import { table, visible } from '../../terminal.js';
import type {
  ActionExposure,
  Amount,
  EffectExposure,
  Exposure,
  SendExposure,
} from '../../../core/analysis/exposure/exposure-report.js';
import { describeWaiver } from '../../../core/contract/waiver.js';

const pageColumns = 100;
const minLastColumns = 30;

export function exposureText({ actions, reads, queries = [], agent_writable }: Exposure): string {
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
    'The most that one fully hijacked agent token can do, with no person involved.\nA span that is not listed has no bound of its own.',
    ...(actions.length > 0 ? actions.map(actionText) : ['No agent role may write anything.']),
    ...section('Reads', [wrappedTable(['ENTITY', 'ROLE', 'WHERE'], readRows)]),
    ...section('Queries, within those reads', [wrappedTable(['QUERY', 'ROLES', 'SHOWS'], queryRows)]),
    ...section('Declared agent_writable', [wrappedTable(['TARGET', 'REASON'], writableRows)]),
  ].join('\n\n');
}

export function wideningsText(widenings: readonly Widening[]): string {
  if (widenings.length === 0) return 'Nothing widens: an agent can do no more than before.';
  const rows = widenings.map(({ subject, verdict, message }) => [
    subject,
    verdict.replace('_', ' '),
    message,
  ]);
  const heading = `${counted(widenings.length, 'change')} may let an agent do more than before.`;
  return `${heading}\n\n${wrappedTable(['SUBJECT', 'VERDICT', 'CHANGE'], rows)}`;
}

function actionText({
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

function figureRows({ per_call, per_anchor, per_window, in_total }: Measure, currency?: string): string[][] {
  const shown = ({ bound, text }: Figure): string => {
    if (currency === undefined || bound.kind === 'unbounded') return text;
    return bound.kind === 'number' ? `${text} ${currency}` : `${currency}: ${text}`;
  };
  const spans = [
    ...per_anchor
      .filter(({ bound }) => isBounded(bound))
      .map((figure) => [`per ${figure.anchor}`, shown(figure)]),
    ...per_window.map((figure) => [`per ${figure.window}`, shown(figure)]),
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

function section(title: string, blocks: readonly string[]): string[] {
  const shown = blocks.filter((block) => block !== '');
  return shown.length > 0 ? [`${title}\n${shown.join('\n\n')}`] : [];
}

/** Indented, with its last column wrapped to the page. Empty if it has no rows. */
function wrappedTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return '';
  const widths = headings
    .slice(0, -1)
    .map((heading, at) =>
      rows.reduce((widest, row) => Math.max(widest, stringWidth(row[at] ?? '')), heading.length),
    );
  const room = widths.reduce((left, width) => left - width - 2, pageColumns - 2);
  const lines = rows.flatMap((row) =>
    wrap(row.at(-1) ?? '', Math.max(room, minLastColumns)).map((line, at) => [
      ...row.slice(0, -1).map((cell) => (at === 0 ? cell : '')),
      line,
    ]),
  );
  return table(headings, lines).replace(/^/gm, '  ');
}

function wrap(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const word of text
    .trim()
    .split(/[ \n]+/)
    .map(visible)) {
    const last = lines.at(-1);
    if (last !== undefined && stringWidth(`${last} ${word}`) <= columns)
      lines.splice(-1, 1, `${last} ${word}`);
    else lines.push(word);
  }
  return lines;
}
