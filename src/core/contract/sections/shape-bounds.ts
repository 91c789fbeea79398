import { Decimal } from '../../values/decimal.js';
import { maxCollectionItems, maxStringCharacters } from '../bounds.js';
import type { Shape } from '../contract.js';
import type { Report } from '../report.js';
import { readCount, readDecimal } from '../yaml/read-number.js';
import type { Keys } from '../yaml/read.js';

export const boundKeys = ['min_length', 'max_length', 'min', 'max'] as const;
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
