import { suggestion } from '../../expression/suggest.js';
import { operations } from '../contract.js';
import { compareText } from '../diagnostic.js';
import type { Report } from '../report.js';
import { directions, type Waivable, type Waiver } from '../waiver.js';
import { quoted } from '../wording.js';
import { readChoice, readKeys, readOneOrMore, reportMissing } from '../yaml/read.js';
import type { Scalar, Tree } from '../yaml/tree.js';
import type { Declarations } from './declarations.js';
import { readAgentWritable } from './definition.js';
import { isBound, type EntityOutline, type FieldOutline } from './entity-outline.js';

const orderedTypes = ['integer', 'decimal', 'currency', 'date', 'datetime', 'boolean', 'list'];

interface Target {
  readonly entity: EntityOutline;
  /** Absent: the waiver is about which records exist. */
  readonly field?: FieldOutline['field'];
}

/** `agent_writable`: a reason alone, a waiver that is narrower, or a list of those. */
export function readWaivers(
  tree: Tree | undefined,
  target: Target,
  declarations: Declarations,
  report: Report,
): Waivable {
  const isList = tree?.kind === 'sequence' && tree.items.some(({ kind }) => kind === 'mapping');
  if (!isList && tree?.kind !== 'mapping') {
    const agentWritable = readAgentWritable(tree, report);
    return agentWritable ? { agentWritable } : {};
  }
  const items = tree.kind === 'sequence' ? tree.items : [tree];
  const named = new Map<string, Scalar>();
  const waivers = items.flatMap((item): Waiver[] => {
    const keys = readKeys(item, ['reason', 'actions', 'direction'], '`agent_writable`', report);
    if (!keys) return [];
    if (!keys.reason) reportMissing(item.at, 'A waiver', 'reason', 'Paying lowers the balance', report);
    if (!keys.actions && items.length > 1)
      reportMissing(item.at, 'Each of several waivers', 'actions', '[book]', report);
    const reason = readAgentWritable(keys.reason, report);
    const names = readOneOrMore(keys.actions, report);
    for (const name of names ?? []) checkAction(name, named, target, declarations, report);
    const actions = names?.map(({ text }) => text).sort();
    const direction = keys.direction && readDirection(keys.direction, target, report);
    return reason ? [{ reason, ...(actions && { actions }), ...(direction && { direction }) }] : [];
  });
  waivers.sort((a, b) => compareText(a.actions?.[0] ?? '', b.actions?.[0] ?? ''));
  const isNarrow = waivers.some(({ actions, direction }) => actions ?? direction);
  return { agentWritable: waivers.map(({ reason }) => reason).join(' '), ...(isNarrow && { waivers }) };
}

function checkAction(
  name: Scalar,
  named: Map<string, Scalar>,
  { entity }: Target,
  { actions }: Declarations,
  report: Report,
): void {
  const known = [...actions.keys(), ...operations.map((operation) => `${entity.name}.${operation}`)];
  const first = named.get(name.text);
  named.set(name.text, name);
  if (first) {
    report.add(name.at, {
      code: 'duplicate',
      message: `${quoted(name.text)} has a waiver already.`,
      hint: 'Keep one. Without a `direction`, it may write either way.',
      first: first.at,
    });
  } else if (!known.includes(name.text) && !report.mayBeDefined(name.text)) {
    report.add(name.at, {
      code: 'unknown_action',
      message: `${quoted(name.text)} is neither a named action nor a write of ${quoted(entity.name)}.`,
      hint: suggestion(name.text, known),
    });
  }
}

function readDirection(tree: Tree, { entity, field }: Target, report: Report): Waiver['direction'] {
  if (field && orderedTypes.includes(field.shape.type) && !isBound(entity, field.name))
    return readChoice(tree, directions, 'a direction', report);
  report.add(tree.at, {
    code: 'misplaced_key',
    message: '`direction` applies only to a number, a time, a boolean or a list, and to no bound field.',
    hint: "Remove it. An enum's changes are limited by `transitions`, and a bound field's by those that it reads.",
  });
  return undefined;
}
