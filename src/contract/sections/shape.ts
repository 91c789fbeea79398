import { RE2JS, RE2JSException } from 're2js';
import { Decimal, maxFractionDigits } from '../../expression/decimal.js';
import { suggestion } from '../../expression/suggest.js';
import { defaultStringCharacters, maxEnumValues, maxStringCharacters } from '../bounds.js';
import type { NumberShape, Shape } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { counted, listed, quoted } from '../wording.js';
import { readCount, readDecimal } from '../yaml/read-number.js';
import { readChoice, readText, readTextList, reportMissing, type Keys } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';

const options = [
  'min_length',
  'max_length',
  'pattern',
  'min',
  'max',
  'precision',
  'values',
  'entity',
] as const;
export const shapeKeys = ['type', ...options] as const;
type ShapeKeys = Keys<(typeof shapeKeys)[number]>;

const optionsOf: Record<Shape['type'], readonly (typeof options)[number][]> = {
  string: ['min_length', 'max_length', 'pattern'],
  integer: ['min', 'max'],
  decimal: ['min', 'max', 'precision'],
  currency: ['min', 'max', 'precision'],
  boolean: [],
  enum: ['values'],
  date: [],
  datetime: [],
  reference: ['entity'],
};

export const fieldTypes = Object.keys(optionsOf) as readonly Shape['type'][];
const defaultCurrencyPlaces = 2;

export interface ShapeScope {
  readonly types: readonly Shape['type'][];
  readonly entityNames: ReadonlySet<string>;
}

/** A faulty option is reported and left out, so that rules on the value can still be checked. */
export function readShape(
  keys: ShapeKeys,
  owner: Location,
  scope: ShapeScope,
  report: Report,
): Shape | undefined {
  if (!keys.type) reportMissing(owner, 'This definition', 'type', 'string', report);
  const type = readChoice(keys.type, scope.types, 'a type that can be used here', report);
  if (!type) return undefined;

  for (const option of options) {
    const tree = keys[option];
    if (!tree || optionsOf[type].includes(option)) continue;
    report.add(tree.at, {
      code: 'misplaced_key',
      message: `\`${option}\` does not apply to the type \`${type}\`.`,
      hint: optionsOf[type].length > 0 ? `This type takes ${listed(optionsOf[type])}.` : 'Remove it.',
    });
  }

  switch (type) {
    case 'string':
      return readStringShape(keys, report);
    case 'integer':
    case 'decimal':
    case 'currency':
      return readNumberShape(type, keys, report);
    case 'enum':
      if (!keys.values) reportMissing(owner, 'An enum', 'values', '[open, closed]', report);
      return keys.values && readEnumShape(keys.values, report);
    case 'reference':
      if (!keys.entity) reportMissing(owner, 'A reference', 'entity', 'quote', report);
      return readReferenceShape(keys.entity, scope.entityNames, report);
    default:
      return { type };
  }
}

export function isNumberShape(shape: Shape): shape is NumberShape {
  return shape.type === 'integer' || shape.type === 'decimal' || shape.type === 'currency';
}

function readStringShape(keys: ShapeKeys, report: Report): Shape {
  const minLength = readCount(keys.min_length, maxStringCharacters, report) ?? 0;
  const maxLength = keys.max_length
    ? (readCount(keys.max_length, maxStringCharacters, report) ?? maxStringCharacters)
    : defaultStringCharacters;
  if (keys.min_length && minLength > maxLength) {
    reportEmptyRange(keys.min_length, 'max_length', String(maxLength), report);
  }
  const pattern = readPattern(keys.pattern, report);
  return { type: 'string', minLength, maxLength, ...(pattern !== undefined && { pattern }) };
}

function readPattern(tree: Tree | undefined, report: Report): string | undefined {
  const pattern = readText(tree, report);
  if (!pattern) return undefined;
  try {
    RE2JS.compile(pattern.text);
    return pattern.text;
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    report.add(pattern.at, {
      code: 'invalid_pattern',
      message: `This is not a valid pattern: ${error.message.replace('error parsing regexp: ', '')}.`,
      hint: 'Patterns use RE2 syntax, which has no lookaround and no backreferences.',
    });
    return undefined;
  }
}

function readNumberShape(type: NumberShape['type'], keys: ShapeKeys, report: Report): NumberShape {
  const min = readDecimal(keys.min, report);
  const max = readDecimal(keys.max, report);
  if (keys.min && min && max && new Decimal(min).greaterThan(max))
    reportEmptyRange(keys.min, 'max', max, report);
  const stated = type === 'integer' ? undefined : readCount(keys.precision, maxFractionDigits, report);
  const precision = stated ?? (type === 'currency' ? defaultCurrencyPlaces : undefined);
  return { type, ...(min && { min }), ...(max && { max }), ...(precision !== undefined && { precision }) };
}

function reportEmptyRange(min: Tree, maxKey: string, max: string, report: Report): void {
  report.add(min.at, {
    code: 'empty_range',
    message: `No value can fit: this is above \`${maxKey}\`, which is ${max}.`,
    hint: `Lower it, or raise \`${maxKey}\`.`,
  });
}

function readEnumShape(tree: Tree, report: Report): Shape | undefined {
  const values = readTextList(tree, report)?.map(({ text }) => text);
  if (!values) return undefined;
  if (values.length > 0 && values.length <= maxEnumValues) return { type: 'enum', values };
  report.add(tree.at, {
    code: 'invalid_value',
    message: `An enum has between 1 and ${counted(maxEnumValues, 'value')}.`,
    hint: values.length > 0 ? 'Make the values records of an entity, and refer to it.' : 'List its values.',
  });
  return undefined;
}

function readReferenceShape(
  tree: Tree | undefined,
  entityNames: ReadonlySet<string>,
  report: Report,
): Shape | undefined {
  const entity = readText(tree, report);
  if (!entity) return undefined;
  if (entityNames.has(entity.text)) return { type: 'reference', entity: entity.text };
  reportUnknownEntity(entity.text, entity.at, entityNames, report);
  return undefined;
}

export function reportUnknownEntity(
  name: string,
  at: Location,
  known: Iterable<string>,
  report: Report,
): void {
  if (report.mayBeDefined(name)) return;
  report.add(at, {
    code: 'unknown_entity',
    message: `There is no entity ${quoted(name)}.`,
    hint: suggestion(name, known),
  });
}
