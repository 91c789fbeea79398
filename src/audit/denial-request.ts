import { effects, stages } from '../decision/decision.js';
import { isDate, parseInstant } from '../expression/instant.js';
import { invalidCursor, readPage } from '../http/page.js';
import { Problem } from '../http/problem.js';
import { isJsonObject, JsonNumber, type Json } from '../json/json.js';
import { denialFilterNames } from './denial-row.js';

const uuid = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const maxOrdinal = 32_767;

export interface DenialRequest {
  readonly limit: number;
  /** Only rows older than this one. */
  readonly before?: { readonly position: bigint; readonly ordinal: number };
  readonly decision?: string;
  readonly equal: Partial<
    Record<'actor' | 'agent' | 'action' | 'stage' | 'rule' | 'field' | 'effect', string>
  >;
  /** Both ends are included. */
  readonly from?: Date;
  readonly to?: Date;
  readonly value?: Json;
}

export function readDenialRequest(query: object): DenialRequest {
  const { limit, cursor, filters } = readPage(query, denialFilterNames);
  const { decision, from, to, ...equal } = Object.fromEntries(filters);
  if (decision !== undefined && !uuid.test(decision))
    throw invalidQuery('"decision" must be the id of a decision.');
  requireOneOf('stage', equal.stage, stages);
  requireOneOf('effect', equal.effect, effects);
  return {
    limit,
    before: cursor && readCursor(cursor),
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

function readCursor(parts: readonly string[]): DenialRequest['before'] {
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

function requireOneOf(name: string, value: string | undefined, known: readonly string[]): void {
  if (value !== undefined && !known.includes(value)) {
    throw invalidQuery(`"${name}" must be one of: ${known.join(', ')}.`);
  }
}

function invalidQuery(detail: string): Problem {
  return new Problem(400, 'invalid_query', detail);
}

function invalidBody(detail: string): Problem {
  return new Problem(400, 'invalid_body', detail);
}
