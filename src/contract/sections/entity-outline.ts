import { suggestion } from '../../expression/suggest.js';
import { maxEntityFields } from '../bounds.js';
import type { Field } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import {
  readBoolean,
  readEntries,
  readKeys,
  readProse,
  reportMissing,
  reportWrongType,
} from '../yaml/read.js';
import { typeOfTree, type Entry, type Tree } from '../yaml/tree.js';
import { celKeywords, checkName } from './names.js';
import { fieldTypes, readShape, shapeKeys, type ShapeScope } from './shape.js';
import { systemGrants } from './system-grants.js';

/** An entity's types, with its rules still unread: a rule needs the types of every entity. */
export interface EntityOutline {
  readonly name: string;
  readonly description: string | undefined;
  readonly fields: ReadonlyMap<string, FieldOutline>;
  readonly checks: Tree | undefined;
  readonly agentWritable: Tree | undefined;
  readonly at: Location;
}

export interface FieldOutline {
  readonly field: Pick<Field, 'name' | 'description' | 'shape' | 'optional'>;
  readonly binding: Tree | undefined;
  readonly agentWritable: Tree | undefined;
  readonly at: Location;
}

const fieldKeys = [...shapeKeys, 'optional', 'description', 'param_binding', 'agent_writable'] as const;
const variableNames = ['id', 'actor', 'now', 'old', 'value', 'record'];

export function readOutlines(entries: readonly Entry[], report: Report): Map<string, EntityOutline> {
  const scope = { types: fieldTypes, entityNames: new Set(entries.map(({ key }) => key.text)) };
  return new Map(entries.map((entry) => [entry.key.text, readOutline(entry, scope, report)]));
}

function readOutline({ key, value }: Entry, scope: ShapeScope, report: Report): EntityOutline {
  const name = key.text;
  const clash = systemGrants.find((grant) => grant.startsWith(`${name}.`));
  checkName(key, 'an entity', clash && `the grant \`${clash}\` is built in`, report);

  const keys = readKeys(value, ['description', 'fields', 'checks', 'agent_writable'], 'an entity', report);
  if (keys && !keys.fields)
    reportMissing(key.at, 'An entity', 'fields', '{ title: { type: string } }', report);
  const entries = keys?.fields && readEntries(keys.fields, report);
  if (!entries) report.incomplete = true;
  if (entries && entries.length > maxEntityFields) {
    report.incomplete = true;
    report.add(key.at, {
      code: 'too_many_fields',
      message: `An entity has at most ${counted(maxEntityFields, 'field')}.`,
      hint: 'Split it into entities that refer to each other.',
    });
  }

  const fields = new Map<string, FieldOutline>();
  for (const entry of entries?.slice(0, maxEntityFields) ?? []) {
    const field = readField(entry, scope, report);
    if (field) fields.set(entry.key.text, field);
    else report.faultyNames.add(entry.key.text);
  }
  return {
    name,
    description: readProse(keys?.description, report),
    fields,
    checks: keys?.checks,
    agentWritable: keys?.agent_writable,
    at: key.at,
  };
}

function readField({ key, value }: Entry, scope: ShapeScope, report: Report): FieldOutline | undefined {
  const name = key.text;
  const isNamed = checkName(key, 'a field', whyReserved(name), report);
  if (value.kind === 'scalar' && typeOfTree(value) === 'text') {
    const type = fieldTypes.find((known) => known === value.text) ?? 'string';
    reportWrongType(value, 'a mapping', `Write \`{ type: ${type} }\`.`, report);
    return undefined;
  }
  const keys = readKeys(value, fieldKeys, 'a field', report);
  if (!keys) return undefined;

  const shape = readShape(keys, key.at, scope, report);
  const optional = keys.optional ? readBoolean(keys.optional, report) : false;
  const description = readProse(keys.description, report);
  if (!isNamed || !shape || optional === undefined) return undefined;
  const field = { name, shape, optional, ...(description && { description }) };
  return { field, binding: keys.param_binding, agentWritable: keys.agent_writable, at: key.at };
}

function whyReserved(name: string): string | undefined {
  if (variableNames.includes(name)) return 'expressions already use that name';
  return celKeywords.includes(name) ? 'it is a keyword of CEL' : undefined;
}

/** The field that a name outside an expression means. */
export function findField(
  entity: EntityOutline,
  name: string,
  at: Location,
  report: Report,
): FieldOutline['field'] | undefined {
  const found = entity.fields.get(name);
  if (!found && !report.mayBeDefined(name)) {
    report.add(at, {
      code: 'unknown_field',
      message: `${quoted(entity.name)} has no field ${quoted(name)}.`,
      hint: suggestion(name, entity.fields.keys()),
    });
  }
  return found?.field;
}
