import type { Draw } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { locateSpan } from '../yaml/locate-span.js';
import { readText } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { findField, type EntityOutline, type FieldOutline } from './entity-outline.js';
import type { Scope } from './scope.js';
import { currencyOf, isNumberShape } from './shape.js';

export function readDraw(
  tree: Tree | undefined,
  { field }: FieldOutline,
  entity: EntityOutline,
  scope: Scope,
  report: Report,
): Draw | undefined {
  const path = readText(tree, report);
  if (!path) return undefined;
  const refuse = (at: Location, message: string, hint: string): void => {
    report.add(at, { code: 'invalid_draws_down', message, hint });
  };

  const [, referenceName, anchorName] = /^(\w+)\.(\w+)$/.exec(path.text.trimEnd()) ?? [];
  if (!referenceName || !anchorName) {
    refuse(
      path.at,
      '`draws_down` names a reference and one field of its record.',
      'Write it like `quote.cap`.',
    );
    return undefined;
  }
  if (!isNumberShape(field.shape)) {
    refuse(
      path.at,
      `${quoted(field.name)} is not a number, so it has no total.`,
      'Move `draws_down` to a number field.',
    );
  }

  const fileText = report.textOf(path.at.file);
  const referenceAt = locateSpan(path, { start: 0, end: referenceName.length }, fileText);
  const reference = findField(entity, referenceName, referenceAt, report);
  if (!reference) return undefined;
  if (reference.shape.type !== 'reference') {
    refuse(
      referenceAt,
      `${quoted(referenceName)} is not a reference.`,
      'Name a field of the type `reference`.',
    );
    return undefined;
  }
  if (reference.optional) refuse(referenceAt, leavingOut(referenceName), makeRequired(referenceName));

  const anchorAt = locateSpan(path, { start: referenceName.length + 1, end: path.text.length }, fileText);
  const anchorEntity = scope.entities.get(reference.shape.entity);
  const anchor = anchorEntity && findField(anchorEntity, anchorName, anchorAt, report);
  if (!anchor) return undefined;
  if (!isNumberShape(anchor.shape)) {
    refuse(
      anchorAt,
      `${quoted(anchorName)} is not a number, so it cannot cap a total.`,
      'Name a number field.',
    );
  } else if (anchor.optional) {
    refuse(anchorAt, leavingOut(anchorName), makeRequired(anchorName));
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
    anchorEntity: anchorEntity.name,
    anchorField: anchorName,
  };
}

function leavingOut(name: string): string {
  return `${quoted(name)} is optional, so leaving it out would switch the cap off.`;
}

function makeRequired(name: string): string {
  return `Remove \`optional\` from ${quoted(name)}.`;
}
