import type { Part, Shape } from '../../../core/contract/contract.js';
import { presentValue } from '../../../core/decision/present.js';
import { compareText } from '../../../core/expression/compare.js';
import { addNumbers, isPlainDecimal, subtractNumbers } from '../../../core/values/decimal.js';
import { isList, isValues, own, type Value, type Values } from '../../../core/values/value.js';
import type { ActivityTotals } from './activity.schemas.js';

interface Sum {
  readonly source: string;
  readonly shape: Shape & { readonly currency?: string };
  added: string;
  removed: string;
}

type Found = readonly (Value | undefined)[];

/** Adds up, exactly, how the amounts of money in records and inputs went up and down. */
export class MoneyMoved {
  readonly #sums = new Map<string, Sum>();

  add(subject: string, parts: Iterable<Part>, before: Values | null, after: Values | null): void {
    for (const { name, shape } of parts)
      this.#walk(`${subject}.${name}`, shape, [own(before ?? {}, name)], [own(after ?? {}, name)]);
  }

  get totals(): ActivityTotals['money'] {
    return [...this.#sums.values()]
      .map(({ source, shape, added, removed }) => ({
        currency: shape.currency ?? null,
        source,
        added: presentValue(shape, added) as string,
        removed: presentValue(shape, removed) as string,
      }))
      .sort((a, b) => compareText(a.currency ?? '', b.currency ?? '') || compareText(a.source, b.source));
  }

  /** The items of a list count together, since nothing says which one became which. */
  #walk(source: string, shape: Shape, was: Found, is: Found): void {
    if ('items' in shape) this.#walk(source, shape.items, was.flatMap(itemsOf), is.flatMap(itemsOf));
    if ('fields' in shape) {
      for (const { name, shape: inner } of shape.fields.values()) {
        const member = (value: Value | undefined): Value | undefined =>
          isValues(value) ? own(value, name) : undefined;
        this.#walk(`${source}.${name}`, inner, was.map(member), is.map(member));
      }
    }
    if (shape.type !== 'currency') return;
    const change = subtractNumbers(sumOf(is), sumOf(was));
    if (change === '0') return;
    const key = `${shape.currency ?? ''} ${source}`;
    const sum = this.#sums.get(key) ?? { source, shape, added: '0', removed: '0' };
    if (change.startsWith('-')) sum.removed = subtractNumbers(sum.removed, change);
    else sum.added = addNumbers(sum.added, change);
    this.#sums.set(key, sum);
  }
}

function itemsOf(value: Value | undefined): Found {
  return isList(value) ? value : isValues(value) ? Object.values(value) : [];
}

function sumOf(values: Found): string {
  return values.reduce<string>(
    (sum, value) => (typeof value === 'string' && isPlainDecimal(value) ? addNumbers(sum, value) : sum),
    '0',
  );
}
