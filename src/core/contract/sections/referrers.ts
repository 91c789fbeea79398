import type { Member } from '../../expression/type.js';
import { suggestion } from '../../expression/suggest.js';
import { maxCollectionItems } from '../bounds.js';
import type { Referrers } from '../../expression/referrers.js';
import { referredEntities } from '../references.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readCount, readEntries, readKeys, readProse, readText, reportMissing } from '../yaml/read.js';
import type { Scalar } from '../yaml/tree.js';
import { findField, type EntityOutline } from './entity-outline.js';
import { checkName, whyReservedInEntity } from './names.js';

/** Reads each entity's `referrers`. They name the fields of other entities, so all outlines must have been read. */
export function withReferrers(
  outlines: ReadonlyMap<string, EntityOutline>,
  report: Report,
): Map<string, EntityOutline> {
  return new Map(
    [...outlines].map(([name, outline]) => [
      name,
      { ...outline, referrers: readReferrers(outline, outlines, report) },
    ]),
  );
}

function readReferrers(
  owner: EntityOutline,
  entities: ReadonlyMap<string, EntityOutline>,
  report: Report,
): Referrers[] {
  return (readEntries(owner.referrersTree, report) ?? []).flatMap(({ key, value }) => {
    const name = key.text;
    const taken = owner.fields.has(name) ? 'a field has that name' : whyReservedInEntity(name);
    const isNamed = checkName(key, 'a list of referrers', taken, report);
    const keys = readKeys(value, ['description', 'from', 'max_length'], 'a list of referrers', report);
    if (keys && !keys.from) reportMissing(key.at, 'This list', 'from', `<entity>.${owner.name}`, report);
    if (keys && !keys.max_length) reportMissing(key.at, 'This list', 'max_length', '100', report);
    readProse(keys?.description, report);
    const from = readText(keys?.from, report);
    const [source] = from ? readSource(from, owner, entities, report) : [];
    const maxLength = readCount(keys?.max_length, maxCollectionItems, report);
    if (isNamed && source && maxLength !== undefined)
      return [{ owner: owner.name, name, ...source, maxLength }];
    report.faultyNames.add(name);
    return [];
  });
}

function readSource(
  { text, at }: Scalar,
  owner: EntityOutline,
  entities: ReadonlyMap<string, EntityOutline>,
  report: Report,
): Pick<Referrers, 'entity' | 'field'>[] {
  const refuse = (message: string, hint: string): [] => {
    report.add(at, { code: 'invalid_referrers', message, hint });
    return [];
  };
  const [name = '', fieldName, ...rest] = text.split('.');
  const entity = entities.get(name);
  if (!entity && report.mayBeDefined(name)) return [];
  if (!entity) return refuse(`There is no entity ${quoted(name)}.`, suggestion(name, entities.keys()));

  const [fitting = '<field>'] = [...entity.fields.values()]
    .filter(({ field }) => referredEntities(field.shape).includes(owner.name))
    .map(({ field }) => field.name);
  const hint = `Name a field that refers to ${quoted(owner.name)}, as in ${quoted(`from: ${name}.${fitting}`)}.`;
  if (fieldName === undefined || rest.length > 0) return refuse('`from` takes an entity and a field.', hint);
  const field = findField(entity, fieldName, at, report);
  if (!field) return [];
  if (!referredEntities(field.shape).includes(owner.name))
    return refuse(`${quoted(text)} holds no reference to ${quoted(owner.name)}.`, hint);
  if (entity.table && (!owner.table || field.shape.type !== 'reference')) {
    return refuse(
      `${quoted(name)} has a \`table\`, and no foreign key on ${quoted(text)} could hold back the application's inserts.`,
      owner.table ? 'Use a field that is one reference.' : `Give ${quoted(owner.name)} a \`table\` too.`,
    );
  }
  return [{ entity: name, field: fieldName }];
}

/** How expressions see them. */
export function referrerMembers(lists: readonly Referrers[]): [string, Member][] {
  return lists.map(({ name, entity, field, maxLength }) => [
    name,
    {
      type: { kind: 'list', element: { kind: 'record', entity }, maxLength, through: field },
      optional: false,
    },
  ]);
}
