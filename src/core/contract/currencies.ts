import type { Part, Shape } from './contract.js';

/** By field, the code of its money. An object's are nested, a map's are under `*`, and a list has those of its items. */
export interface Currencies {
  readonly [name: string]: string | Currencies;
}

/** `undefined` if none of the parts holds money of a stated currency. */
export function currenciesOf(parts: Iterable<Part> = []): Currencies | undefined {
  const found = [...parts].flatMap(({ name, shape }) => {
    const within = currenciesIn(shape);
    return within ? [[name, within] as const] : [];
  });
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

function currenciesIn(shape: Shape): string | Currencies | undefined {
  if (shape.type === 'object') return currenciesOf(shape.fields.values());
  if (!('items' in shape)) return shape.type === 'currency' ? shape.currency : undefined;
  const ofItems = currenciesIn(shape.items);
  return ofItems && shape.type === 'map' ? { '*': ofItems } : ofItems;
}
