import type { Shape } from '../../contract/contract.js';
import { Decimal, numberIn } from '../../values/decimal.js';
import { isJsonArray, isJsonObject, JsonNumber, type Json } from '../../values/json.js';
import { own } from '../../values/value.js';

/** ISO 4217's currencies that do not have two places. `Intl` is no source for this: it gives what shops print. */
const unusualPlaces = new Map(
  Object.entries({
    0: 'BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF',
    3: 'BHD IQD JOD KWD LYD OMR TND',
    4: 'CLF UYW',
  }).flatMap(([places, codes]) => codes.split(' ').map((code) => [code, Number(places)] as const)),
);

type Exceptions = ReadonlyMap<string, number>;

/** With each amount as a count of its currency's smallest unit. `undefined` if one is not a whole count. */
export function toMinorUnits(shape: Shape, json: Json, exceptions: Exceptions): Json | undefined {
  return convertAmounts(shape, json, exceptions, undefined, (amount, unitsPerMajor) => {
    const count = amount.times(unitsPerMajor);
    return count.isInteger() ? count : undefined;
  });
}

/** The reverse. An answer with a fraction is not in minor units after all, and gives `undefined`. */
export function fromMinorUnits(
  shape: Shape,
  json: Json,
  exceptions: Exceptions,
  currency?: string,
): Json | undefined {
  return convertAmounts(shape, json, exceptions, currency, (count, unitsPerMajor) =>
    count.isInteger() ? count.dividedBy(unitsPerMajor) : undefined,
  );
}

/**
 * An amount is in the currency that the nearest member `currency` names, or else in its type's.
 * `undefined` if the two differ, or neither gives a code.
 */
function convertAmounts(
  root: Shape,
  whole: Json,
  exceptions: Exceptions,
  currency: string | undefined,
  convert: (amount: Decimal, unitsPerMajor: Decimal) => Decimal | undefined,
): Json | undefined {
  function convertAmount(json: Json, typed: string | undefined, named: Json | undefined): Json | undefined {
    const code = typeof named === 'string' ? named.toUpperCase() : (named ?? typed);
    const amount = numberIn(json);
    if (typeof code !== 'string' || !/^[A-Z]{3}$/.test(code) || code !== (typed ?? code)) return undefined;
    const places = exceptions.get(code) ?? unusualPlaces.get(code) ?? 2;
    const converted = amount && convert(new Decimal(amount), new Decimal(10).pow(places));
    return converted ? new JsonNumber(converted.toFixed()) : undefined;
  }

  function walk(shape: Shape | undefined, json: Json, outer: Json | undefined): Json | undefined {
    if (json === null) return json;
    if (shape?.type === 'currency') return convertAmount(json, shape.currency, outer);
    if (shape?.type === 'list' && isJsonArray(json)) {
      const items = json.map((item) => walk(shape.items, item, outer));
      return items.includes(undefined) ? undefined : (items as Json[]);
    }
    if ((shape?.type !== 'object' && shape?.type !== 'map') || !isJsonObject(json)) return json;
    const named = (shape.type === 'object' ? own(json, 'currency') : undefined) ?? outer;
    const members = Object.entries(json).map(([name, member]) => {
      const inner = shape.type === 'object' ? shape.fields.get(name)?.shape : shape.items;
      return [name, walk(inner, member, named)] as const;
    });
    return members.some(([, member]) => member === undefined)
      ? undefined
      : (Object.fromEntries(members) as Json);
  }

  return walk(root, whole, currency);
}
