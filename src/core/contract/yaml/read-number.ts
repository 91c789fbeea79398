import {
  canonicalDecimal,
  isPlainDecimal,
  maxFractionDigits,
  maxIntegerDigits,
} from '../../values/decimal.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { reportWrongType } from './read.js';
import type { Tree } from './tree.js';

/** An exact number in its canonical spelling, read from the text. */
export function readDecimal(tree: Tree | undefined, report: Report): string | undefined {
  const hint = 'Write plain digits with an optional point, as in `1000` or `-0.5`.';
  if (tree?.kind !== 'scalar' || tree.text === '') {
    reportWrongType(tree, 'a number', hint, report);
    return undefined;
  }
  if (!isPlainDecimal(tree.text)) {
    report.add(tree.at, {
      code: 'invalid_number',
      message: `${quoted(tree.text)} is not a plain number.`,
      hint,
    });
    return undefined;
  }
  const number = canonicalDecimal(tree.text);
  const [whole = '', fraction = ''] = number.replace('-', '').split('.');
  if (whole.length <= maxIntegerDigits && fraction.length <= maxFractionDigits) return number;
  report.add(tree.at, {
    code: 'invalid_number',
    message: 'This number has too many digits.',
    hint: `Use at most ${String(maxIntegerDigits)} before the point and ${String(maxFractionDigits)} after it.`,
  });
  return undefined;
}

/** A whole number from 0 to `max`. */
export function readCount(tree: Tree | undefined, max: number, report: Report): number | undefined {
  const number = readDecimal(tree, report);
  if (!tree || number === undefined) return undefined;
  if (/^\d+$/.test(number) && Number(number) <= max) return Number(number);
  report.add(tree.at, {
    code: 'invalid_number',
    message: `${quoted(number)} is out of range.`,
    hint: `Use a whole number from 0 to ${String(max)}.`,
  });
  return undefined;
}
