import type { NumberShape } from '../../../core/contract/contract.js';

export type DecimalMark = 'point' | 'comma';

/** A cell's plain value, or advice that completes "The field …". */
export type ParsedCell<Value = string> = { readonly value: Value } | { readonly advice: string };

/** Groups of three, or India's groups of two before the last. */
const written = (group: string, mark: string): RegExp =>
  new RegExp(
    `^(\\d*|[1-9]\\d{0,2}([${group}\\s'’])(?:(?:\\d{3}\\2)*|(?:\\d{2}\\2)+)\\d{3})(?:[${mark}](\\d+))?$`,
  );
const notations = { point: written(',', '.'), comma: written('.', ',') };
const currencySign = /[A-Z]{0,2}\p{Sc}|(?<![A-Z])[A-Z]{3}(?![A-Z])/u;
const maxNumberCharacters = 200;

export const shortened = /^[+-]?\d(?:[.,]\d+)?E[+-]\d\d+$/i;
export const shortenedAdvice =
  'is in scientific notation, so a spreadsheet may have dropped digits. Format the column as text, and export it again from its source';

/** The decimal mark, if this cell can have been written with only one of them. */
export function markShownBy(cell: string): DecimalMark | undefined {
  const digits = cell.slice(0, maxNumberCharacters).replace(/[^\d.,]/g, '');
  const point = notations.point.test(digits);
  return point === notations.comma.test(digits) ? undefined : point ? 'point' : 'comma';
}

/** Reads one column's numbers as spreadsheets show them. */
export class NumberColumn {
  readonly #signs = new Set<string>();

  /** `pointIsUsual`: nothing about the file suggests that `1.234` is a thousand and more. */
  constructor(
    private readonly shape: NumberShape,
    private readonly mark: DecimalMark | undefined,
    private readonly pointIsUsual: boolean,
  ) {
    const { currency } = shape;
    if (currency === undefined) return;
    this.#signs.add(currency);
    for (const currencyDisplay of ['symbol', 'narrowSymbol'] as const) {
      const parts = new Intl.NumberFormat('en-001', { style: 'currency', currency, currencyDisplay });
      this.#signs.add(parts.formatToParts(0).find(({ type }) => type === 'currency')?.value ?? currency);
    }
  }

  read(cell: string): ParsedCell {
    if (cell.length > maxNumberCharacters) return { advice: 'is too long to be a number' };
    if (shortened.test(cell)) return { advice: shortenedAdvice };
    const sign = currencySign.exec(cell)?.[0];
    const bare = cell.replace(currencySign, '').trim();
    const negative = /^\((.*)\)$|^[-−](.*)$|^(.*)-$/.exec(bare);
    const digits = (
      negative ? (negative[1] ?? negative[2] ?? negative[3] ?? '') : bare.replace(/^\+/, '')
    ).trim();
    const parsed = this.#readDigits(digits, sign !== undefined);
    if ('advice' in parsed) return parsed;
    if (sign !== undefined) {
      if (this.shape.type === 'integer' || !(/\p{Sc}/u.test(sign) || currencyCodes.has(sign))) {
        return { advice: 'must be a number with no unit' };
      }
      if (this.#signs.size === 0) this.#signs.add(sign);
      if (!this.#signs.has(sign))
        return { advice: `is in another currency than ${[...this.#signs][0] ?? ''}` };
    }
    return { value: (negative ? '-' : '') + parsed.value };
  }

  #readDigits(digits: string, hasSign: boolean): ParsedCell {
    const point = this.mark === 'comma' ? undefined : plain(digits, 'point');
    const comma = this.mark === 'point' ? undefined : plain(digits, 'comma');
    const value = point ?? comma;
    if (value === undefined) {
      return { advice: `must be a number${this.mark ? ` with a decimal ${this.mark}` : ''}` };
    }
    if (comma === undefined || value === comma) return { value };
    const takesThreePlaces = this.shape.type !== 'integer' && (this.shape.precision ?? 3) >= 3;
    if (digits.includes('.') && this.pointIsUsual && takesThreePlaces && !hasSign) return { value };
    return {
      advice:
        'is ambiguous: its separator may mark thousands or decimals. Say which with --decimal point or --decimal comma',
    };
  }
}

const currencyCodes = new Set(Intl.supportedValuesOf('currency'));

function plain(digits: string, mark: DecimalMark): string | undefined {
  const [matched, whole = '', , fraction] = notations[mark].exec(digits) ?? [];
  if (!matched) return undefined;
  return (whole.replace(/\D/g, '').replace(/^0+/, '') || '0') + (fraction ? `.${fraction}` : '');
}
