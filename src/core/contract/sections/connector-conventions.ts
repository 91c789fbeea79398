import { maxFractionDigits } from '../../values/decimal.js';
import type { FailureSign } from '../connector.js';
import type { Shape } from '../contract.js';
import type { Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { readBoolean, readCount, readEntries, reportWrongType } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';

/** `true`, or the currencies whose places differ from ISO 4217's at this system. */
export function readMinorUnits(tree: Tree | undefined, report: Report): Map<string, number> | undefined {
  if (!tree || tree.kind === 'scalar') return readBoolean(tree, report) ? new Map() : undefined;
  const places = new Map<string, number>();
  for (const { key, value } of readEntries(tree, report) ?? []) {
    if (!/^[A-Z]{3}$/.test(key.text)) {
      const message = `${quoted(key.text)} is not a currency code.`;
      report.add(key.at, { code: 'invalid_value', message, hint: 'Write it like `{ ISK: 2 }`.' });
    }
    places.set(key.text, readCount(value, maxFractionDigits, report) ?? 0);
  }
  return places;
}

/** 100 minor units are 1 dollar, 100 yen or 0.1 dinars, so no amount is converted on a guess. */
export function checkCurrenciesKnown(name: string, shape: Shape, at: Location, report: Report): void {
  if ('items' in shape) checkCurrenciesKnown(name, shape.items, at, report);
  else if (shape.type === 'object' && !shape.fields.has('currency'))
    for (const part of shape.fields.values()) checkCurrenciesKnown(part.name, part.shape, at, report);
  else if (shape.type === 'currency' && shape.currency === undefined) {
    report.add(at, {
      code: 'invalid_value',
      message: `${quoted(name)} is in minor units, and nothing says of which currency.`,
      hint: 'Give its type a code, as in `currency: USD`, or declare a member `currency` beside it.',
    });
  }
}

/** `failed_when`: for each path into the answer, the values that mean failure. */
export function readFailureSigns(tree: Tree | undefined, report: Report): FailureSign[] {
  return (readEntries(tree, report) ?? []).map(({ key, value }) => {
    const items = value.kind === 'sequence' && value.items.length > 0 ? value.items : [value];
    const values = items.flatMap((item) => {
      if (item.kind === 'scalar' && item.text !== '') return [item.text];
      reportWrongType(item, 'a value or a list of values', 'Write it like `status: [failed]`.', report);
      return [];
    });
    return { path: key.text.split('.'), values };
  });
}
