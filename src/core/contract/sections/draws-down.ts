import { suggestion } from '../../expression/suggest.js';
import type { ConnectorOperation, Draw, Part } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { locateSpan } from '../yaml/locate-span.js';
import { readText } from '../yaml/read.js';
import type { Scalar, Tree } from '../yaml/tree.js';
import { findField, type EntityOutline, type FieldOutline } from './entity-outline.js';
import type { Declarations } from './declarations.js';
import { currencyOf, isNumberShape } from './shape.js';

type Name = Pick<Scalar, 'text' | 'at'>;

interface Found {
  readonly anchor: Part;
  readonly anchorEntity: string;
}

export function readDraw(
  tree: Tree | undefined,
  { field }: FieldOutline,
  entity: EntityOutline,
  declarations: Declarations,
  report: Report,
): Draw | undefined {
  const path = readText(tree, report);
  if (!path) return undefined;

  const [, referenceName, anchorName] = /^(\w+)\.(\w+)$/.exec(path.text.trimEnd()) ?? [];
  if (!referenceName || !anchorName) {
    refuse(
      path.at,
      '`draws_down` names a reference and one field of its record.',
      'Write it like `quote.cap`.',
      report,
    );
    return undefined;
  }
  if (!isNumberShape(field.shape)) {
    refuse(
      path.at,
      `${quoted(field.name)} is not a number, so it has no total.`,
      'Move `draws_down` to a number field.',
      report,
    );
  }

  const fileText = report.textOf(path.at.file);
  const reference = {
    text: referenceName,
    at: locateSpan(path, { start: 0, end: referenceName.length }, fileText),
  };
  const anchorAt = locateSpan(path, { start: referenceName.length + 1, end: path.text.length }, fileText);
  const member = { text: anchorName, at: anchorAt };
  const fact = entity.facts?.get(referenceName);
  const found = fact
    ? findInFact(fact.operation, reference, member, report)
    : findInRecord(entity, reference, member, declarations, report);
  if (!found) return undefined;
  const { anchor, anchorEntity } = found;
  if (!isNumberShape(anchor.shape)) {
    refuse(
      anchorAt,
      `${quoted(anchorName)} is not a number, so it cannot cap a total.`,
      'Name a number field.',
      report,
    );
  } else if (anchor.optional) {
    refuse(anchorAt, leavingOut(anchorName), makeRequired(anchorName), report);
  }
  const [drawn, capped] = [currencyOf(field.shape), currencyOf(anchor.shape)];
  if (drawn && capped && drawn !== capped) {
    report.add(anchorAt, {
      code: 'currency_mismatch',
      message: `${quoted(field.name)} is in ${drawn}, so it cannot draw on ${quoted(anchorName)}, which is in ${capped}.`,
      hint: `Draw on a field in ${drawn}.`,
    });
  }
  return {
    entity: entity.name,
    field: field.name,
    reference: referenceName,
    anchorEntity,
    anchorField: anchorName,
    ...(fact && { fact: true }),
    ...(!declarations.entities.has(entity.name) && { byAction: true }),
  };
}

function findInRecord(
  entity: EntityOutline,
  { text, at }: Name,
  member: Name,
  declarations: Declarations,
  report: Report,
): Found | undefined {
  const reference = findField(entity, text, at, report);
  if (!reference) return undefined;
  if (reference.shape.type !== 'reference') {
    refuse(at, `${quoted(text)} is not a reference.`, 'Name a field of the type `reference`.', report);
    return undefined;
  }
  if (reference.optional) refuse(at, leavingOut(text), makeRequired(text), report);
  const target = declarations.entities.get(reference.shape.entity);
  const anchor = target && findField(target, member.text, member.at, report);
  return anchor && { anchor, anchorEntity: target.name };
}

function findInFact(
  { name, output: { fields } }: ConnectorOperation,
  fact: Name,
  member: Name,
  report: Report,
): Found | undefined {
  const id = fields.get('id');
  if (!id || id.optional || (id.shape.type !== 'string' && id.shape.type !== 'integer')) {
    const message = `A total is kept for each \`id\` that ${quoted(name)} answers with, and it promises none.`;
    refuse(fact.at, message, 'Give its `output` a required `id`, as in `id: string`.', report);
  }
  const anchor = fields.get(member.text);
  if (anchor) return { anchor, anchorEntity: name };
  report.add(member.at, {
    code: 'unknown_field',
    message: `${quoted(name)} has no output ${quoted(member.text)}.`,
    hint: suggestion(member.text, fields.keys()),
  });
  return undefined;
}

function refuse(at: Location, message: string, hint: string, report: Report): void {
  report.add(at, { code: 'invalid_draws_down', message, hint });
}

function leavingOut(name: string): string {
  return `${quoted(name)} is optional, so leaving it out would switch the cap off.`;
}

function makeRequired(name: string): string {
  return `Remove \`optional\` from ${quoted(name)}.`;
}
