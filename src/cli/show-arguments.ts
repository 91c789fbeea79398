import type { ShownCall } from '../server/api/calls/present-call.js';
import { stringifyJson } from '../core/values/stringify.js';
import { table } from './terminal.js';

/** A call's arguments as the lines of an indented table. */
export function showArguments(call: ShownCall): string[] {
  const rows = Object.entries(call.arguments).map(([name, value]) => [name, stringifyJson(value)]);
  if (rows.length === 0) return [];
  return table(['ARGUMENT', 'VALUE'], rows)
    .split('\n')
    .map((line) => `    ${line}`);
}
