import { Decimal } from './decimal.js';

const unitsNs: Readonly<Record<string, string>> = {
  d: '86400e9',
  h: '3600e9',
  m: '60e9',
  s: '1e9',
  ms: '1e6',
  us: '1e3',
  ns: '1',
};
const part = /(\d{1,20}(?:\.\d{1,9})?)(ms|us|ns|d|h|m|s)/g;
const whole = new RegExp(`^-?(?:${part.source}){1,7}$`);

/** The nanoseconds in `90m`, `1d12h` or `-1.5s`; `undefined` if it is no duration or finer than that. */
export function parseDuration(text: string): string | undefined {
  if (!whole.test(text)) return undefined;
  const parts = [...text.matchAll(part)].map(([, count = '', unit = '']) =>
    Decimal.mul(count, unitsNs[unit] ?? NaN),
  );
  const totalNs = Decimal.sum(...parts).times(text.startsWith('-') ? -1 : 1);
  return totalNs.isInteger() ? totalNs.toFixed() : undefined;
}
