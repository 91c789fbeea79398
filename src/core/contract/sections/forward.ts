/** `forward: connector.operation`: an action whose inputs are the operation's, and whose last effect calls it. */
import type { Environment } from '../../expression/expression.js';
import { closest, suggestion } from '../../expression/suggest.js';
import type { Assignment, CallEffect, ConnectorOperation, Part, Shape } from '../contract.js';
import type { Location } from '../diagnostic.js';
import { holdsOpaque, opaqueOf } from '../opaque.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readBoolean, readProse } from '../yaml/read.js';
import type { Entry } from '../yaml/tree.js';
import { readAssignment } from './assignments.js';
import { readDefinition, type Definition } from './definition.js';
import { readFieldOutlines, type EntityOutline, type FieldOutline } from './entity-outline.js';
import { isVariableName, whyReservedInAction } from './names.js';
import { checkOptions, narrowed, optionsOf, shapeKeys } from './shape.js';
import type { TypeReader } from './type-reader.js';

export interface Forward {
  readonly operation: ConnectorOperation;
  readonly at: Location;
}

/** The operation's inputs with what `entries` add to them, and any further inputs, which are not sent. */
export function readForwardedInputs(
  { operation, at }: Forward,
  entries: readonly Entry[],
  types: TypeReader,
  report: Report,
): Map<string, FieldOutline> {
  const parts = operation.input.fields;
  if (!types.charge(operation.input, operation.description, at)) {
    report.incomplete = true;
    return new Map();
  }
  const added = new Map(entries.map((entry) => [entry.key.text, entry]));
  const further = entries.filter(({ key }) => !parts.has(key.text));
  const fields = readFieldOutlines(
    further.filter((entry) => checkIsFurther(entry, operation, report)),
    'an input',
    at,
    types,
    report,
  );
  const taken = new Set([...parts.keys(), ...added.keys()]);
  for (const part of parts.values()) {
    const name = variableNameOf(part.name, taken);
    const entry = added.get(part.name);
    const outline = readAddition(part, entry, at, types, report);
    if (!outline) report.faultyNames.add(name);
    else if (name === part.name) fields.set(name, outline);
    else fields.set(name, { ...outline, field: { ...outline.field, name, key: part.name } });
  }
  return new Map([...fields].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function readForwardedCall(
  { operation, at }: Forward,
  input: EntityOutline,
  environment: Environment,
  report: Report,
): CallEffect {
  const args = new Map<string, Assignment>();
  for (const [name, { field, at: place }] of input.fields) {
    const part = operation.input.fields.get(field.key ?? name);
    if (!part) continue;
    const variable = { kind: 'scalar', text: name, style: 'double', at: place } as const;
    const assignment = readAssignment(variable, part, { input, environment, at }, report);
    if (assignment) args.set(part.name, assignment);
  }
  return {
    operation,
    args,
    forwarded: true,
    ...(operation.output.fields.size === 0 && { wholeResult: true }),
  };
}

/** What rules call an input: `dry-run` is `dry_run`, and `value`, which they use already, is `value_`. */
function variableNameOf(name: string, taken: Set<string>): string {
  const isUsable = (each: string): boolean => isVariableName(each) && !whyReservedInAction(each);
  if (isUsable(name)) return name;
  const stem = name
    .replace(/\W+/g, '_')
    .replace(/^_+|_+$/g, '')
    .replace(/^(?![a-z])/i, 'input_')
    .slice(0, 56);
  let free = isUsable(stem) && !taken.has(stem) ? stem : `${stem}_`;
  for (let number = 2; taken.has(free); number++) free = `${stem}_${String(number)}`;
  taken.add(free);
  return free;
}

/** A rule under a misspelt name would guard an input that is never sent, and leave the real one free. */
function checkIsFurther({ key, value }: Entry, { name, input }: ConnectorOperation, report: Report): boolean {
  const keys = value.kind === 'mapping' ? value.entries : undefined;
  const letters = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, '');
  const meant =
    [...input.fields.keys()].find((each) => letters(each) === letters(key.text)) ??
    (keys?.has('param_binding') ? closest(key.text, input.fields.keys()) : undefined);
  if (meant === undefined && (keys?.has('type') ?? true)) return true;
  report.faultyNames.add(key.text);
  report.add(key.at, {
    code: 'unknown_field',
    message: `${quoted(name)} has no input ${quoted(key.text)}.`,
    hint: `${suggestion(meant ?? key.text, input.fields.keys())} An input that only rules read needs a \`type\`, and a name unlike these.`,
  });
  return false;
}

function readAddition(
  part: Part,
  entry: Entry | undefined,
  forwardAt: Location,
  types: TypeReader,
  report: Report,
): FieldOutline | undefined {
  const keys = entry ? readDefinition(entry.value, 'an input', report) : {};
  const shape = keys && readShape(part, entry, keys, types, report);
  if (!keys || !shape) return undefined;
  const at = entry?.key.at ?? forwardAt;
  const rules = keys.param_binding?.kind === 'mapping' ? keys.param_binding.entries : undefined;
  if (rules?.has('bind') ? holdsOpaque(shape) : rules && opaqueOf(shape)) {
    report.add(at, {
      code: 'opaque_input',
      message: `${quoted(part.name)} is opaque, in whole or in part, so this rule cannot read or set it.`,
      hint: 'Give it a `type`. Only values of that type are then sent.',
    });
    return undefined;
  }
  // The other system would fill the gap with a value that no rule has seen. A `default` is filled in here instead.
  const isRuled = rules?.has('assert') === true || rules?.has('draws_down') === true || confines(keys);
  const optional = keys.optional
    ? (readBoolean(keys.optional, report) ?? false)
    : part.optional && (!isRuled || part.default !== undefined);
  const description = readProse(keys.description, report) ?? part.description;
  const [untrusted, sensitive] = [keys.untrusted, keys.sensitive].map((tree) => readBoolean(tree, report));
  return {
    field: {
      name: part.name,
      ...(description && { description }),
      shape,
      optional,
      position: part.position,
      ...(optional && part.default !== undefined && { default: part.default }),
      ...(untrusted && { untrusted }),
      ...(sensitive && { sensitive }),
    },
    binding: keys.param_binding,
    agentWritable: undefined,
    transitions: undefined,
    column: undefined,
    at,
  };
}

function confines(keys: Definition): boolean {
  return [keys.values, keys.pattern, keys.min, keys.max, keys.entity].some((tree) => tree !== undefined);
}

/** The call is checked against the operation's own type too, so nothing here can widen what is sent. */
function readShape(
  part: Part,
  entry: Entry | undefined,
  keys: Definition,
  types: TypeReader,
  report: Report,
): Shape | undefined {
  if (entry && keys.type) return types.readPart(entry.key, keys)?.shape;
  const narrows = shapeKeys.some((key) => keys[key]);
  if (!narrows && !keys.param_binding) return part.shape;
  const shape = part.closed ?? part.shape;
  const options = optionsOf[shape.type].filter((option) => option !== 'items' && option !== 'fields');
  const typeName = opaqueOf(shape) ? 'opaque' : shape.type;
  checkOptions(keys, typeName, shape.type === 'string' ? [...options, 'values'] : options, report);
  return narrowed(shape, keys, report);
}
