import type { Environment } from '../../expression/expression.js';
import type { Assignment, Field } from '../contract.js';
import type { Location } from '../diagnostic.js';
import { holdsOpaque } from '../opaque.js';
import type { Report } from '../report.js';
import { typeOfShape } from '../shape-type.js';
import { listed, quoted } from '../wording.js';
import { readEntries, readOneOrMore, reportWrongType, type Keys } from '../yaml/read.js';
import { typeOfTree, type Scalar, type Tree } from '../yaml/tree.js';
import { withVariable } from './lets.js';
import { findField, isBound, type EntityOutline } from './entity-outline.js';
import { literalOf } from './evolution.js';
import { readExpression } from './expression.js';

/** The write that an effect's `set` and `unset` belong to. */
export interface Write {
  readonly operation: 'create' | 'update';
  readonly entity: EntityOutline;
  readonly input: EntityOutline;
  readonly environment: Environment;
  readonly at: Location;
}

export function readAssignments(
  keys: Keys<'set' | 'unset'>,
  write: Write,
  report: Report,
): { set: Map<string, Assignment>; unset: string[] } {
  const entries = readEntries(keys.set, report);
  const set = new Map<string, Assignment>();
  let isWhole = entries !== undefined;
  for (const { key, value } of entries ?? []) {
    const field = findWritable(key, write.entity, report);
    const assignment = field && readAssignment(value, field, write, report);
    if (assignment) set.set(key.text, assignment);
    isWhole &&= write.entity.fields.has(key.text);
  }
  const given = new Map(entries?.map(({ key }) => [key.text, key.at]));
  if (write.operation === 'create') {
    if (isWhole) checkRequired(given, write, report);
    // As an assignment, a default is known to all that asks what the effect writes.
    for (const [name, { field }] of write.entity.fields) {
      if (field.defaultValue === undefined || given.has(name) || isBound(write.entity, name)) continue;
      const text = literalOf(field.shape, field.defaultValue);
      const literal = { kind: 'scalar', style: 'single', text, at: write.at } as const;
      const value = readExpression(literal, write.environment, typeOfShape(field.shape), report);
      if (value) set.set(name, { value, ifPresent: false });
    }
    return { set, unset: [] };
  }
  if (entries?.length === 0 && !keys.unset) {
    report.add(write.at, {
      code: 'missing_key',
      message: 'This update changes nothing.',
      hint: 'Add `set: { field: value }` or `unset: [field]`.',
    });
  }
  const unset = (readOneOrMore(keys.unset, report) ?? []).filter((name) =>
    mayUnset(name, given, write, report),
  );
  return { set, unset: unset.map(({ text }) => text).sort() };
}

type Target = Pick<Field, 'shape' | 'optional'>;

/** Without an `operation`, the value is an argument of a fact or a call. */
export function readAssignment(
  tree: Tree,
  field: Target,
  write: Pick<Write, 'input' | 'environment'> & Partial<Write>,
  report: Report,
): Assignment | undefined {
  if (write.operation && typeOfTree(tree) === 'null') {
    reportWrongType(tree, 'an expression', 'To clear a field, list it under `unset`.', report);
    return undefined;
  }
  // An opaque part takes a value of any type. The argument is checked when it is sent.
  const type = holdsOpaque(field.shape) ? undefined : typeOfShape(field.shape);
  const name = tree.kind === 'scalar' ? tree.text.trim() : '';
  const input = write.environment.variables.has(name) ? write.input.fields.get(name)?.field : undefined;
  const ifPresent = input?.optional === true && (field.optional || write.operation === 'update');
  const environment = ifPresent
    ? withVariable(write.environment, name, { type: typeOfShape(input.shape), optional: false })
    : write.environment;
  const value = readExpression(withEnumQuoted(tree, field, environment), environment, type, report);
  return value && { value, ifPresent };
}

/** `status: cancelled` means the enum's value, unless it starts with the name of a variable that it could be meant to read. */
function withEnumQuoted(tree: Tree, { shape }: Target, { variables }: Environment): Tree {
  if (tree.kind !== 'scalar' || shape.type !== 'enum' || !shape.values.includes(tree.text)) return tree;
  const [head = ''] = tree.text.split('.');
  // `approved` is both a common state and a boolean that every effect sees.
  const kind = variables.get(head)?.type.kind;
  return kind !== undefined && kind !== 'boolean' ? tree : { ...tree, text: JSON.stringify(tree.text) };
}

function findWritable({ text, at }: Scalar, entity: EntityOutline, report: Report): Target | undefined {
  const field = findField(entity, text, at, report);
  if (!field || !isBound(entity, text)) return field;
  report.add(at, {
    code: 'sets_bound_field',
    message: `${quoted(text)} has a \`bind\`, so the server derives it and an effect cannot write it.`,
    hint: `Remove it here, or remove the \`bind\` from ${quoted(`${entity.name}.${text}`)}.`,
  });
  return undefined;
}

function checkRequired(given: ReadonlyMap<string, Location>, { entity, at }: Write, report: Report): void {
  const missing = [...entity.fields]
    .filter(
      ([name, { field }]) =>
        !field.optional && field.defaultValue === undefined && !given.has(name) && !isBound(entity, name),
    )
    .map(([name]) => name);
  if (missing.length === 0) return;
  report.add(at, {
    code: 'missing_fields',
    message: `A new ${quoted(entity.name)} needs every required field.`,
    hint: `Add ${listed(missing)} to \`set\`.`,
  });
}

function mayUnset(
  name: Scalar,
  given: ReadonlyMap<string, Location>,
  { entity }: Write,
  report: Report,
): boolean {
  const field = findWritable(name, entity, report);
  const first = given.get(name.text);
  if (!field) return false;
  if (field.optional && !first) return true;
  report.add(name.at, {
    code: 'invalid_unset',
    ...(first
      ? { message: `${quoted(name.text)} is both set and unset.`, hint: 'Remove one of the two.', first }
      : {
          message: `${quoted(name.text)} is required, so it cannot be cleared.`,
          hint: 'Give it a value under `set`, or make it `optional`.',
        }),
  });
  return false;
}
