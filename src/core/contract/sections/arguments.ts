import { suggestion } from '../../expression/suggest.js';
import type { Assignment, ConnectorOperation } from '../contract.js';
import type { Report } from '../report.js';
import { listed, quoted } from '../wording.js';
import { readEntries } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { readAssignment, type Write } from './assignments.js';

/** The `with` of a fact or a call. */
export function readArguments(
  tree: Tree | undefined,
  { name, input: { fields } }: ConnectorOperation,
  use: Pick<Write, 'input' | 'environment' | 'at'>,
  report: Report,
): Map<string, Assignment> {
  const entries = readEntries(tree, report);
  const args = new Map<string, Assignment>();
  for (const { key, value } of entries ?? []) {
    const part = fields.get(key.text);
    const assignment = part && readAssignment(value, part, use, report);
    if (assignment) args.set(key.text, assignment);
    if (part) continue;
    report.add(key.at, {
      code: 'unknown_field',
      message: `${quoted(name)} has no input ${quoted(key.text)}.`,
      hint:
        fields.size > 0 ? suggestion(key.text, fields.keys()) : "Declare it under the operation's `input`.",
    });
  }
  const given = new Set(entries?.map(({ key }) => key.text));
  const missing = [...fields.values()].filter((part) => !part.optional && !given.has(part.name));
  if (missing.length > 0 && entries?.every(({ key }) => fields.has(key.text))) {
    report.add(use.at, {
      code: 'missing_fields',
      message: `${quoted(name)} needs every required input.`,
      hint: `Add ${listed(missing.map((part) => part.name))} to \`with\`.`,
    });
  }
  return args;
}
