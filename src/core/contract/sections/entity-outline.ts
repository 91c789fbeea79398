import { suggestion } from '../../expression/suggest.js';
import { maxEntityFields } from '../bounds.js';
import type { Entity, Field } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { readBoolean, readEntries, readKeys, readProse, reportMissing } from '../yaml/read.js';
import type { Entry, Tree } from '../yaml/tree.js';
import { readDefinition } from './definition.js';
import { FormerNames, readDefault, readRemoved } from './evolution.js';
import type { FactOutline } from './fact-outline.js';
import { checkName, isVariableName, whyReservedInAction, whyReservedInEntity } from './names.js';
import { systemGrants } from './system-grants.js';
import { readTable } from './table.js';
import type { TypeReader } from './type-reader.js';
import type { Referrers } from '../../expression/referrers.js';
import { readShortIds } from './short-ids.js';

/** An entity's types, with its rules still unread: a rule needs the types of every entity. */
export interface EntityOutline extends Pick<
  Entity,
  'renamedFrom' | 'removed' | 'table' | 'key' | 'tenantColumn' | 'shortIds'
> {
  readonly name: string;
  /** It is the input of the action of this name. */
  readonly isInput: boolean;
  readonly description?: string;
  readonly fields: ReadonlyMap<string, FieldOutline>;
  /** Those of the action, if it is an input. */
  readonly facts?: ReadonlyMap<string, FactOutline>;
  readonly checks?: Tree;
  readonly referrersTree?: Tree;
  readonly referrers?: readonly Referrers[];
  readonly agentWritable?: Tree;
  readonly at: Location;
}

export interface FieldOutline {
  readonly field: Pick<
    Field,
    | 'name'
    | 'description'
    | 'shape'
    | 'optional'
    | 'position'
    | 'key'
    | 'default'
    | 'untrusted'
    | 'sensitive'
    | 'defaultValue'
    | 'renamedFrom'
  >;
  readonly binding: Tree | undefined;
  readonly agentWritable: Tree | undefined;
  readonly transitions: Tree | undefined;
  readonly column: Tree | undefined;
  readonly at: Location;
}

export function readOutlines(
  entries: readonly Entry[],
  types: TypeReader,
  report: Report,
): Map<string, EntityOutline> {
  const former = new FormerNames(report);
  return new Map(entries.map((entry) => [entry.key.text, readOutline(entry, types, former, report)]));
}

function readOutline(
  { key, value }: Entry,
  types: TypeReader,
  former: FormerNames,
  report: Report,
): EntityOutline {
  const name = key.text;
  const clash = systemGrants.find((grant) => grant.startsWith(`${name}.`));
  checkName(key, 'an entity', clash && `the grant \`${clash}\` is built in`, report);

  const keys = readKeys(
    value,
    [
      'description',
      'renamed_from',
      'removed',
      'table',
      'key',
      'tenant_column',
      'id',
      'fields',
      'referrers',
      'checks',
      'agent_writable',
    ],
    'an entity',
    report,
  );
  if (keys && !keys.fields)
    reportMissing(key.at, 'An entity', 'fields', '{ title: { type: string } }', report);
  const entries = keys?.fields && readEntries(keys.fields, report);
  return {
    name,
    isInput: false,
    description: readProse(keys?.description, report),
    ...former.read(name, keys?.renamed_from),
    ...readRemoved(keys?.removed, report),
    ...readTable(name, keys ?? {}, report),
    ...readShortIds(keys ?? {}, report),
    fields: readFieldOutlines(entries, 'a field', key.at, types, report),
    checks: keys?.checks,
    referrersTree: keys?.referrers,
    agentWritable: keys?.agent_writable,
    at: key.at,
  };
}

/** `entries` is absent if they could not be read. */
export function readFieldOutlines(
  entries: readonly Entry[] | undefined,
  what: 'a field' | 'an input',
  owner: Location,
  types: TypeReader,
  report: Report,
): Map<string, FieldOutline> {
  const isField = what === 'a field';
  if (!entries) report.incomplete = true;
  if (entries && entries.length > maxEntityFields) {
    report.incomplete = true;
    report.add(owner, {
      code: 'too_many_fields',
      message: `${isField ? 'An entity' : "An action's input"} has at most ${counted(maxEntityFields, 'field')}.`,
      hint: isField ? 'Split it into entities that refer to each other.' : 'Split it into several actions.',
    });
  }

  const whyReserved = isField ? whyReservedInEntity : whyReservedInAction;
  const fields = new Map<string, FieldOutline>();
  const former = new FormerNames(report);
  for (const { key, value } of entries?.slice(0, maxEntityFields) ?? []) {
    const isNamed = checkName(key, what, whyReserved(key.text), report, isField ? undefined : isVariableName);
    const keys = readDefinition(value, what, report);
    const part = keys && types.readPart(key, keys);
    const sensitive = readBoolean(keys?.sensitive, report);
    if (!isNamed || !part) {
      report.faultyNames.add(key.text);
      continue;
    }
    fields.set(key.text, {
      field: {
        ...part,
        ...former.read(key.text, keys.renamed_from),
        ...readDefault(keys.default, part.shape, report),
        ...(sensitive && { sensitive }),
      },
      binding: keys.param_binding,
      agentWritable: keys.agent_writable,
      transitions: keys.transitions,
      column: keys.column,
      at: key.at,
    });
  }
  return fields;
}

export function isBound({ fields }: EntityOutline, name: string): boolean {
  const binding = fields.get(name)?.binding;
  return binding?.kind === 'mapping' && binding.entries.has('bind');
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
      message: `${quoted(entity.name)} has no ${entity.isInput ? 'input' : 'field'} ${quoted(name)}.`,
      hint: suggestion(name, entity.fields.keys()),
    });
  }
  return found?.field;
}
