import { RE2JS, RE2JSException } from 're2js';
import { Decimal, maxFractionDigits } from '../../values/decimal.js';
import { suggestion } from '../../expression/suggest.js';
import {
  defaultStringCharacters,
  maxCollectionItems,
  maxEnumValues,
  maxStringCharacters,
} from '../bounds.js';
import type { NumberShape, Shape } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { counted, listed, quoted } from '../wording.js';
import {
  readCount,
  readDecimal,
  readKeys,
  readText,
  readTextList,
  reportMissing,
  type Keys,
} from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { FormerNames } from './evolution.js';

export const boundKeys = ['min_length', 'max_length', 'min', 'max'] as const;

const options = [
  ...boundKeys,
  'pattern',
  'precision',
  'currency',
  'values',
  'entity',
  'items',
  'fields',
  'unknown_members',
] as const;
type Option = (typeof options)[number];
export const shapeKeys = ['type', ...options] as const;
type ShapeKeys = Keys<(typeof shapeKeys)[number]>;

export const optionsOf: Record<Shape['type'], readonly Option[]> = {
  string: ['min_length', 'max_length', 'pattern'],
  integer: ['min', 'max'],
  decimal: ['min', 'max', 'precision'],
  currency: ['min', 'max', 'precision', 'currency'],
  boolean: [],
  enum: ['values'],
  date: [],
  datetime: [],
  reference: ['entity'],
  list: ['items', 'min_length', 'max_length'],
  map: ['items', 'min_length', 'max_length'],
  object: ['fields', 'unknown_members'],
};

export const builtInTypes = Object.keys(optionsOf) as readonly Shape['type'][];
const defaultCurrencyPlaces = 2;

export function checkOptions(
  keys: ShapeKeys,
  typeName: string,
  allowed: readonly Option[],
  report: Report,
): void {
  for (const option of options) {
    const tree = keys[option];
    if (!tree || allowed.includes(option)) continue;
    report.add(tree.at, {
      code: 'misplaced_key',
      message: `\`${option}\` does not apply to the type \`${typeName}\`.`,
      hint: allowed.length > 0 ? `This type takes ${listed(allowed)}.` : 'Remove it.',
    });
  }
}

/** A faulty option is reported and left out, so that rules on the value can still be checked. */
export function readFlatShape(
  type: Exclude<Shape['type'], 'list' | 'map' | 'object'>,
  keys: ShapeKeys,
  owner: Location,
  entityNames: ReadonlySet<string>,
  report: Report,
): Shape | undefined {
  switch (type) {
    case 'string':
      return withBounds(readStringShape(keys, report), keys, report);
    case 'integer':
    case 'decimal':
    case 'currency':
      return withBounds(readNumberShape(type, keys, report), keys, report);
    case 'enum':
      if (!keys.values) reportMissing(owner, 'An enum', 'values', '[open, closed]', report);
      return keys.values && readEnumShape(keys.values, report);
    case 'reference':
      if (!keys.entity) reportMissing(owner, 'A reference', 'entity', 'quote', report);
      return readReferenceShape(keys.entity, entityNames, report);
    default:
      return { type };
  }
}

export function isNumberShape(shape: Shape): shape is NumberShape {
  return shape.type === 'integer' || shape.type === 'decimal' || shape.type === 'currency';
}

export function currencyOf(shape: Shape): string | undefined {
  return isNumberShape(shape) ? shape.currency : undefined;
}

function readStringShape(keys: ShapeKeys, report: Report): Shape {
  const pattern = readPattern(keys.pattern, report);
  return { type: 'string', minLength: 0, maxLength: defaultStringCharacters, ...(pattern && { pattern }) };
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
  const stated = type === 'integer' ? undefined : readCount(keys.precision, maxFractionDigits, report);
  const precision = stated ?? (type === 'currency' ? defaultCurrencyPlaces : undefined);
  const currency = type === 'currency' && readCurrencyCode(keys.currency, report);
  return { type, ...(precision !== undefined && { precision }), ...(currency && { currency }) };
}

function readCurrencyCode(tree: Tree | undefined, report: Report): string | undefined {
  const code = readText(tree, report);
  if (!code || /^[A-Z]{3}$/.test(code.text)) return code?.text;
  report.add(code.at, {
    code: 'invalid_value',
    message: `${quoted(code.text)} is not a currency code.`,
    hint: /^[a-z]{3}$/i.test(code.text)
      ? `Did you mean ${quoted(code.text.toUpperCase())}?`
      : 'Write three capital letters, as in `EUR`.',
  });
  return undefined;
}

function readEnumShape(tree: Tree, report: Report): Shape | undefined {
  const renamedFrom = new Map<string, readonly string[]>();
  const former = new FormerNames(report);
  const valueOf = (item: Tree): Tree => {
    if (item.kind !== 'mapping' || !item.entries.has('value')) return item;
    const keys = readKeys(item, ['value', 'renamed_from'], 'a value of an enum', report);
    const value = keys?.value ?? item;
    const sources = value.kind === 'scalar' && former.read(value.text, keys?.renamed_from).renamedFrom;
    if (sources) renamedFrom.set(value.text, sources);
    return value;
  };
  const listedValues = tree.kind === 'sequence' ? { ...tree, items: tree.items.map(valueOf) } : tree;
  const values = readTextList(listedValues, report)?.map(({ text }) => text);
  if (!values) return undefined;
  if (values.length > 0 && values.length <= maxEnumValues)
    return { type: 'enum', values, ...(renamedFrom.size > 0 && { renamedFrom }) };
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

/** The shape with the options that these keys state in place of its own. `values` makes an enum of text. */
export function narrowed(shape: Shape, keys: ShapeKeys, report: Report): Shape | undefined {
  if (keys.values && (shape.type === 'string' || shape.type === 'enum'))
    return readEnumShape(keys.values, report);
  const pattern = shape.type === 'string' && readPattern(keys.pattern, report);
  const precision =
    shape.type === 'decimal' ? readCount(keys.precision, maxFractionDigits, report) : undefined;
  return withBounds(
    { ...shape, ...(pattern && { pattern }), ...(precision !== undefined && { precision }) },
    keys,
    report,
  );
}

type BoundKeys = Keys<(typeof boundKeys)[number]>;

/** The shape with the bounds that these keys state in place of its own. */
export function withBounds(shape: Shape, keys: BoundKeys, report: Report): Shape {
  switch (shape.type) {
    case 'string':
    case 'list':
    case 'map': {
      const most = shape.type === 'string' ? maxStringCharacters : maxCollectionItems;
      const minLength = readCount(keys.min_length, most, report) ?? shape.minLength;
      const maxLength = keys.max_length
        ? (readCount(keys.max_length, most, report) ?? most)
        : shape.maxLength;
      if (minLength > maxLength)
        reportEmptyRange(keys, ['min_length', String(minLength)], ['max_length', String(maxLength)], report);
      return { ...shape, minLength, maxLength };
    }
    case 'integer':
    case 'decimal':
    case 'currency': {
      const min = readDecimal(keys.min, report) ?? shape.min;
      const max = readDecimal(keys.max, report) ?? shape.max;
      if (min && max && new Decimal(min).greaterThan(max))
        reportEmptyRange(keys, ['min', min], ['max', max], report);
      return { ...shape, ...(min && { min }), ...(max && { max }) };
    }
    default:
      return shape;
  }
}

type Bound = readonly [key: keyof BoundKeys, value: string];

function reportEmptyRange(keys: BoundKeys, [minKey, min]: Bound, [maxKey, max]: Bound, report: Report): void {
  const [low, high] = [keys[minKey], keys[maxKey]];
  if (low) {
    report.add(low.at, {
      code: 'empty_range',
      message: `No value can fit: this is above \`${maxKey}\`, which is ${max}.`,
      hint: `Lower it, or raise \`${maxKey}\`.`,
    });
  } else if (high) {
    report.add(high.at, {
      code: 'empty_range',
      message: `No value can fit: this is below \`${minKey}\`, which is ${min}.`,
      hint: `Raise it, or lower \`${minKey}\`.`,
    });
  }
}
