/** Activity and undos for a terminal. Whatever an agent wrote is made visible, and stays on its line. */
import type { Activity, ActivityTotals, Proposer, UndoResult } from '../../../client/activity.js';
import { writeJson } from '../../../client/exact-json.js';
import { indentedTable, visible } from '../../terminal.js';

const undoings = { create: 'restore', update: 'revert', delete: 'remove' };
const missingReasons = { not_readable: 'this token may not read it', not_kept: 'no longer kept' };

function nameOf({ actor, user, agent }: Proposer): string {
  const who = user === null || user === actor ? actor : `${user} (${actor})`;
  return agent === null ? who : `${agent} for ${who}`;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function activityLines(item: Activity): string[] {
  const { at, action, outcome, review, input, withheld } = item;
  const marks = [
    item.dry_run && 'dry run',
    review?.by && `${review.verdict}: ${review.by}`,
    item.undone_by && 'undone',
  ];
  const details = [
    ...(item.undoes ? [`undoes ${item.undoes}`] : []),
    ...(input ? [`input ${writeJson(input)}`] : []),
    ...(withheld ? [`input not shown: ${withheld.join(', ')}`] : []),
    ...item.findings.map(({ effect, rule, message }) => `${effect} (${rule}): ${message}`),
    ...item.records.flatMap(({ operation, entity, id, before, after, missing }) => [
      `${operation} ${entity}/${id}${missing ? ` (${missingReasons[missing]})` : ''}`,
      ...(before ? [`  - ${writeJson(before.data)}`] : []),
      ...(after ? [`  + ${writeJson(after.data)}`] : []),
    ]),
    ...item.calls.map(({ operation, id, state }) => `call ${operation} ${id}: ${state}`),
  ];
  const heading = [
    at,
    nameOf(item),
    action ?? '(unknown action)',
    [outcome, ...marks.filter(Boolean)].join(', '),
    item.decision,
  ];
  return [heading.join('  '), ...details.map((line) => `    ${line}`)].map(visible);
}

export function totalsLines({ money, uncounted, ...counts }: ActivityTotals): string[] {
  return [
    `${counts.allowed} allowed, ${counts.held} held, ${counts.denied} denied. ` +
      `Records: ${counts.created} created, ${counts.updated} updated, ${counts.deleted} deleted. ${counted(counts.calls, 'call')}.`,
    ...indentedTable(
      ['MONEY', 'CURRENCY', 'ADDED', 'REMOVED'],
      money.map(({ source, currency, added, removed }) => [source, currency, added, removed]),
    ),
    ...(uncounted > 0
      ? [
          `The money of ${counted(uncounted, 'decision')} may be missing: it is not readable to this token, or not kept.`,
        ]
      : []),
  ];
}

export function undoLines(
  { dry_run: isPreview, agents, counts, ...lists }: UndoResult,
  maxShownRows = 20,
): string[] {
  const section = (title: string, count: number, headings: string[], rows: (string | null)[][]): string[] => {
    if (count === 0) return [];
    const rest = count > maxShownRows ? [`    … and ${count - maxShownRows} more`] : [];
    return [`${title}: ${count}`, ...indentedTable(headings, rows.slice(0, maxShownRows)), ...rest];
  };
  return [
    visible(`About: ${agents.map(nameOf).join('; ')}`),
    ...section(
      isPreview ? 'Decisions to undo' : 'Decisions undone',
      counts.undone,
      ['TIME', 'ACTION', 'UNDO'],
      lists.undone.map(({ at, action, records }) => [
        at,
        action,
        records.map(({ operation, entity, id }) => `${undoings[operation]} ${entity}/${id}`).join(', '),
      ]),
    ),
    ...section(
      isPreview ? 'Waiting proposals to deny' : 'Waiting proposals denied',
      counts.withdrawn,
      ['TIME', 'ACTION', 'PROPOSAL'],
      lists.withdrawn.map(({ at, action, decision }) => [at, action, decision]),
    ),
    ...section(
      'Conflicts, which are left alone',
      counts.conflicts,
      ['DECISION', 'ACTION', 'RECORD', 'WHY'],
      lists.conflicts.map(({ decision, action, entity, id, message }) => [
        decision,
        action,
        entity ? `${entity}/${id ?? ''}` : null,
        message,
      ]),
    ),
    ...section(
      'Calls, which cannot be taken back once sent',
      counts.calls,
      ['CALL', 'OPERATION', 'STATE'],
      lists.calls.map(({ id, operation, state, cancelled }) => [
        id,
        operation,
        cancelled ? (isPreview ? 'queued, to be cancelled' : `${state} (cancelled)`) : state,
      ]),
    ),
    ...(counts.already_undone > 0 ? [`Undone before: ${counts.already_undone}`] : []),
  ];
}
