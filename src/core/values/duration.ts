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

const unitsMs = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** Of text such as `24h` or `1h30m`. */
export function durationMsOf(text: string): number | undefined {
  const match = /^(?=.)(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(text);
  if (!match) return undefined;
  return Object.values(unitsMs).reduce((total, ms, index) => total + Number(match[index + 1] ?? 0) * ms, 0);
}

/** In the largest unit that divides it, but one day is `24h`, which no one takes for a calendar day. */
export function durationText(ms: number): string {
  if (ms === unitsMs.d) return '24h';
  const [unit, unitMs] = Object.entries(unitsMs).find(([, each]) => ms % each === 0) ?? ['s', unitsMs.s];
  return `${String(ms / unitMs)}${unit}`;
}
