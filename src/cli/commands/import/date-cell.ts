import type { ParsedCell } from './number-cell.js';

export interface DateOptions {
  readonly dates?: 'dmy' | 'mdy';
  /** For times that state none. */
  readonly utcOffset?: string;
}

const months = 'january february march april may june july august september october november december'.split(
  ' ',
);
const clock = /[T,\s]\s*(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)?\s*([ap]m)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i;
const maxDateCharacters = 100;
const pad = (number: string | number): string => String(number).padStart(2, '0');

/** Rewrites a date or time as RFC 3339. What it does not know, it leaves for the field's shape to refuse. */
export function readDateCell(type: 'date' | 'datetime', cell: string, options: DateOptions): ParsedCell {
  if (cell.length > maxDateCharacters) return { value: cell };
  const time = clock.exec(cell);
  const day = readDay(cell.slice(0, time?.index), options);
  if ('advice' in day) return day;
  const [, hours = '0', minutes = '00', seconds = '00', fraction = '', half, zone] = time ?? [];
  if (half && Number(hours) > 12) return { value: cell };
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : hours;
  const timeOfDay = `${pad(hour)}:${minutes}:${seconds}${fraction}`;
  if (type === 'date')
    return /[1-9]/.test(timeOfDay) ? { advice: 'must be a date with no time of day' } : day;
  if (!/^\d{4}-\d\d-\d\d$/.test(day.value)) return { value: cell };
  const offset = zone ?? options.utcOffset;
  if (offset === undefined) {
    return {
      advice: 'is ambiguous: it has no time zone. Give one, such as --utc-offset +01:00 or --utc-offset Z',
    };
  }
  const digits = offset.replace(':', '').padEnd(5, '0');
  return {
    value: `${day.value}T${timeOfDay}${/^[+-]/.test(offset) ? `${digits.slice(0, 3)}:${digits.slice(3)}` : 'Z'}`,
  };
}

function readDay(text: string, { dates }: DateOptions): ParsedCell {
  const parts = text.split(/[\s,./-]+/).filter((part) => part !== '');
  const [first = '', second = '', third = ''] = parts;
  const date = (year: string, month: string | number, day: string): ParsedCell => ({
    value: `${year}-${pad(month)}-${pad(day)}`,
  });
  if (parts.length !== 3) return { value: text };
  if (/^\d{4}$/.test(first)) return date(first, monthNamed(second) ?? second, third);
  if (!/^\d{4}$/.test(third)) return { advice: 'must have a year of four digits' };
  const [firstMonth, secondMonth] = [monthNamed(first), monthNamed(second)];
  if (firstMonth) return date(third, firstMonth, second);
  if (secondMonth) return date(third, secondMonth, first);
  if (!dates && Number(first) <= 12 && Number(second) <= 12 && Number(first) !== Number(second)) {
    return {
      advice: 'is ambiguous: the day or the month may come first. Say which with --dates dmy or --dates mdy',
    };
  }
  const dayFirst = dates ? dates === 'dmy' : Number(first) > 12;
  return dayFirst ? date(third, second, first) : date(third, first, second);
}

function monthNamed(text: string): number | undefined {
  const index = text.length < 3 ? -1 : months.findIndex((name) => name.startsWith(text.toLowerCase()));
  return index < 0 ? undefined : index + 1;
}
