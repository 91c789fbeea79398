import { effects, stages } from '../../../core/decision/decision.js';
import { isDate, parseInstant } from '../../../core/values/instant.js';
import { invalidCursor, readPage } from '../../platform/page.js';
import { isJsonObject, JsonNumber, type Json } from '../../../core/values/json.js';
import { isUuid } from '../../../store/writer/new-id.js';
import {
  defaultTopKeys,
  denialFilterNames,
  dimensions,
  exportFormats,
  intervals,
  maxTopKeys,
  type ExportFormat,
} from '../../../core/log/denial-report.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { CountsRequest, DenialFilter, DenialRequest } from '../../../store/denials/denial-request.js';

const maxOrdinal = 32_767;

export interface ExportRequest extends DenialFilter {
  readonly format: ExportFormat;
}

export function readDenialRequest(query: object): DenialRequest {
  const { limit, cursor, filters } = readPage(query, denialFilterNames);
  return { ...readFilter(Object.fromEntries(filters)), limit, before: cursor && readCursor(cursor) };
}

export function readCountsRequest(query: object): CountsRequest {
  const {
    by,
    interval,
    top = String(defaultTopKeys),
    ...filters
  } = readUnpaged(query, ['by', 'interval', 'top']);
  if (!/^[1-9]\d*$/.test(top) || Number(top) > maxTopKeys)
    throw invalidQuery(`"top" must be a whole number from 1 to ${String(maxTopKeys)}.`);
  return {
    ...readFilter(filters),
    by: requireOneOf('by', by, dimensions) ?? 'rule',
    interval: requireOneOf('interval', interval, intervals),
    top: Number(top),
  };
}

export function readExportRequest(query: object): ExportRequest {
  const { format, ...filters } = readUnpaged(query, ['format']);
  return { ...readFilter(filters), format: requireOneOf('format', format, exportFormats) ?? 'csv' };
}

function readUnpaged(query: object, options: readonly string[]): Partial<Record<string, string>> {
  const known = [...options, ...denialFilterNames];
  if (Object.keys(query).some((name) => !known.includes(name)))
    throw invalidQuery(`Unknown query parameter. This route takes: ${known.join(', ')}.`);
  return Object.fromEntries(readPage(query, known).filters);
}

function readFilter({ decision, from, to, ...equal }: Partial<Record<string, string>>): DenialFilter {
  if (decision !== undefined && !isUuid(decision))
    throw invalidQuery('"decision" must be the id of a decision.');
  requireOneOf('stage', equal.stage, stages);
  requireOneOf('effect', equal.effect, effects);
  return {
    decision,
    equal,
    from: from === undefined ? undefined : readTime('from', from),
    to: to === undefined ? undefined : readTime('to', to),
  };
}

/** The value travels in the body, since URLs end up in the logs of proxies. */
export function readDenialSearch(query: object, body: Json | undefined): DenialRequest {
  const { value, limit = null, cursor = null, ...unknown } = isJsonObject(body) ? body : {};
  if (value === undefined || Object.keys(unknown).length > 0) {
    throw invalidBody(
      'The body must be { "value": … }, with only "limit" and "cursor" beside it. Filters go in the query.',
    );
  }
  const paging: Record<string, string> = {};
  for (const [name, json] of Object.entries({ limit, cursor })) {
    if (json === null) continue;
    if (Object.hasOwn(query, name))
      throw invalidBody(`Give "${name}" in the query or in the body, not in both.`);
    const text = json instanceof JsonNumber ? json.text : json;
    if (typeof text !== 'string') throw invalidBody('"limit" must be a number and "cursor" a string.');
    paging[name] = text;
  }
  return { ...readDenialRequest({ ...query, ...paging }), value };
}

export function readCursor(parts: readonly string[]): DenialRequest['before'] {
  const [position = '', ordinal = ''] = parts;
  if (
    parts.length !== 2 ||
    !/^\d{1,18}$/.test(position) ||
    !/^\d+$/.test(ordinal) ||
    Number(ordinal) > maxOrdinal
  ) {
    throw invalidCursor();
  }
  return { position: BigInt(position), ordinal: Number(ordinal) };
}

function readTime(name: 'from' | 'to', text: string): Date {
  const instant = isDate(text)
    ? `${text}T${name === 'from' ? '00:00:00.000000000' : '23:59:59.999000000'}Z`
    : // An unescaped `+` in a query arrives as a space.
      parseInstant(text.replace(/(?<=:\d\d(?:\.\d{1,9})?) (?=\d\d:\d\d$)/, '+'));
  if (instant === undefined || instant.startsWith('0000')) {
    throw invalidQuery(
      `"${name}" must be a date (2026-03-01) or a time with its offset (2026-03-01T09:30:00Z).`,
    );
  }
  // Rows are timed to the millisecond, and `Date` drops finer digits, which would move `from` earlier.
  const roundUp = name === 'from' && !instant.endsWith('000000Z');
  return new Date(Date.parse(instant) + (roundUp ? 1 : 0));
}

function requireOneOf<Known extends string>(
  name: string,
  value: string | undefined,
  known: readonly Known[],
): Known | undefined {
  const found = known.find((each) => each === value);
  if (value !== undefined && found === undefined) {
    throw invalidQuery(`"${name}" must be one of: ${known.join(', ')}.`);
  }
  return found;
}

function invalidQuery(detail: string): ServiceError {
  return new ServiceError('invalid_query', detail);
}

function invalidBody(detail: string): ServiceError {
  return new ServiceError('invalid_body', detail);
}
