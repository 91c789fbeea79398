import type { SuspensionReport } from '../core/contract/suspension.js';
import { stringifyJson } from '../core/values/stringify.js';
import type { PresentedDecision } from '../server/api/proposals/proposals.schemas.js';
import type { ShownCall } from '../server/api/calls/calls.schemas.js';
import { indentedTable, visible } from './terminal.js';

/** A call's arguments as the lines of an indented table. */
export function showArguments(call: ShownCall): string[] {
  const rows = Object.entries(call.arguments).map(([name, value]) => [name, stringifyJson(value)]);
  return indentedTable(['ARGUMENT', 'VALUE'], rows);
}

/** A decision's outcome and findings for a terminal, with no final newline. */
export function showDecision({ id, outcome, findings }: PresentedDecision): string {
  const reasons = findings.map(
    ({ effect, stage, rule, message }) => `  ${effect} (${stage}, ${rule}): ${message}`,
  );
  return [`${id} is ${outcome}.`, ...reasons].map(visible).join('\n');
}

/** One line for each error, with what it suspends. */
export function describeSuspension({ file, line, message, actions, agents_only }: SuspensionReport): string {
  const who = agents_only ? 'agents are' : 'everyone is';
  return `The active contract has an error at ${file}:${line}. ${message} Until it is replaced, ${who} denied ${actions.join(', ')}.`;
}
