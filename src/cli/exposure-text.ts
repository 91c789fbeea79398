import stringWidth from 'string-width';
import type { ActionExposure, Exposure } from '../contract/exposure/exposure.js';
import type { Measure } from '../contract/exposure/measure.js';
import type { Widening } from '../contract/exposure/widenings.js';
import { counted } from '../contract/wording.js';
import { table, visible } from './table.js';

const pageColumns = 100;
const minLastColumns = 30;

export function exposureText({ actions, reads, agent_writable }: Exposure): string {
  const readRows = reads.map(({ entity, role, when }) => [entity, role, when ?? 'every record']);
  const writableRows = agent_writable.map(({ target, reason }) => [target, reason]);
  return [
    'The most that one fully hijacked agent token can do, with no person involved.',
    ...(actions.length > 0 ? actions.map(actionText) : ['No agent role may write anything.']),
    ...section('Reads', [wrappedTable(['ENTITY', 'ROLE', 'WHERE'], readRows)]),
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
  roles,
  needs_person,
  inputs,
  writes,
  amounts,
  warnings,
}: ActionExposure): string {
  const figures = [
    ...figureRows('(writes)', writes),
    ...amounts.flatMap((each) => figureRows(each.field, each)),
  ];
  const title = wrap(`${action}, held by ${roles.join(', ')}`, pageColumns).join('\n');
  const inputRows = inputs.map(({ name, control }) => [name, control]);
  const warningRows = warnings.map(({ code, message }) => [code, message]);
  return section(title, [
    wrappedTable(['INPUT', 'CONTROL'], inputRows),
    needs_person
      ? '  It always needs a person, or is denied: the agent alone writes nothing.'
      : wrappedTable(['WHAT', 'SPAN', 'AT MOST'], figures),
    wrappedTable(['WARNING', 'WHY'], warningRows),
  ]).join('');
}

function figureRows(what: string, { per_call, per_anchor, per_window, in_total }: Measure): string[][] {
  const windows = per_window.map(({ window, text }) => [`per ${window}`, text]);
  return [
    ['per call', per_call.text],
    ...per_anchor.map(({ anchor, text }) => [`per ${anchor}`, text]),
    ...(windows.length > 0 ? windows : [['per window', in_total.text]]),
    ['in total', in_total.text],
  ].map((row, at) => [at === 0 ? what : '', ...row]);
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
