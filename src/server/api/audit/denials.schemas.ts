import { z } from 'zod';
import { effects, stages } from '../../../core/decision/decision.js';
import { isDate, parseInstant } from '../../../core/values/instant.js';
import { invalidCursor, maxPageItems, paging, type PageRequest } from '../../platform/page.js';
import { JsonNumber, type Json } from '../../../core/values/json.js';
import { isUuid } from '../../../store/writer/new-id.js';
import {
  defaultTopKeys,
  dimensions,
  exportFormats,
  intervals,
  maxTopKeys,
  type ExportFormat,
  denialFilters,
} from '../../../core/log/denial-report.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { CountsRequest, DenialFilter, DenialRequest } from '../../../store/denials/denial-request.js';
import {
  digits,
  flag,
  integer,
  list,
  object,
  only,
  parseQuery,
  storableText,
  text,
  time,
  uuid,
} from '../../platform/schema.js';

const maxOrdinal = 32_767;

export interface ExportRequest extends DenialFilter {
  readonly format: ExportFormat;
}

export function timeBound(end: 'from' | 'to'): z.ZodType<Date | undefined> {
  return text
    .transform((given) => readTime(end, given))
    .refine(
      (date) => date !== undefined,
      'must be a date (2026-03-01) or a time with its offset (2026-03-01T09:30:00Z)',
    )
    .describe(denialFilters[end]);
}

const filters = z
  .object({
    decision: uuid.refine(isUuid, 'must be the id of a decision').describe(denialFilters.decision),
    actor: storableText.describe(denialFilters.actor),
    agent: storableText.describe(denialFilters.agent),
    action: storableText.describe(denialFilters.action),
    stage: z.enum(stages).describe(denialFilters.stage),
    rule: storableText.describe(denialFilters.rule),
    field: storableText.describe(denialFilters.field),
    effect: z.enum(effects).describe(denialFilters.effect),
    from: timeBound('from'),
    to: timeBound('to'),
  })
  .partial();

function toFilter({ decision, from, to, ...equal }: z.output<typeof filters>): DenialFilter {
  return { decision, from, to, equal };
}

export type DenialListRequest = Omit<DenialRequest, 'before'> & PageRequest;

export const denialsQuery = only({ ...filters.shape, ...paging }).transform(
  ({ limit, cursor, ...rest }): DenialListRequest => ({ ...toFilter(rest), limit, cursor }),
);

export const countsQuery = only({
  by: z.enum(dimensions).default('rule'),
  interval: z.enum(intervals).optional().describe('In UTC. Default: one that suits the span.'),
  top: digits(1, maxTopKeys).default(defaultTopKeys),
  ...filters.shape,
}).transform(({ by, interval, top, ...rest }): CountsRequest => ({ ...toFilter(rest), by, interval, top }));

export const exportQuery = only({ format: z.enum(exportFormats).default('csv'), ...filters.shape }).transform(
  ({ format, ...rest }): ExportRequest => ({ ...toFilter(rest), format }),
);

/** Paging in a body is passed on as text, and checked with the query. */
const pagingText = z
  .preprocess(
    (given) => (given instanceof JsonNumber ? given.text : given),
    z.string('must be a number or a string'),
  )
  .nullish();

/** The value travels in the body, since URLs end up in the logs of proxies. */
export const searchBody = only({
  value: z
    .custom<Json>((value) => value !== undefined, 'is required')
    .describe('Any JSON value. `50000` matches `"50000.00"`.'),
  limit: pagingText.meta({ type: 'integer', minimum: 1, maximum: maxPageItems }),
  cursor: pagingText.describe('The `next_cursor` of the page before.'),
});
export type SearchBody = z.output<typeof searchBody>;

export function readSearch(query: object, { value, ...inBody }: SearchBody): DenialListRequest {
  const given = Object.entries(inBody).filter(([, each]) => each !== null);
  if (given.some(([name]) => Object.hasOwn(query, name)))
    throw new ServiceError(
      'invalid_body',
      'Give "limit" and "cursor" in the query or in the body, not in both.',
    );
  return { ...parseQuery(denialsQuery, { ...query, ...Object.fromEntries(given) }), value };
}

const rowSchema = object({
  decision: uuid,
  at: time,
  actor: text,
  agent: text.nullable(),
  action: text.nullable().describe('Null if the contract has no such action.'),
  stage: text.meta({ enum: [...stages] }),
  rule: text,
  field: text.nullable(),
  effect: text.meta({ enum: [...effects] }),
  value_hash: text.nullable().describe('A keyed HMAC of the canonical value.'),
  value_masked: text.nullable().describe("The value's form, with at most a quarter of it shown."),
  contract: text,
  trace_id: text.nullable(),
  dry_run: flag,
  found_in: text
    .nullish()
    .describe('In a search, if the finding is about another value: the field that held the sought one.'),
});

export const denialPageSchema = object({ items: list(rowSchema), next_cursor: text.nullable() });

const key = text.describe(
  '`other` is all beyond the top keys, and `none` is null. A value that is spelt like either is in double quotes.',
);

export const countsSchema = object({
  interval: z.enum(intervals),
  by: z.enum(dimensions),
  buckets: list(object({ at: time, total: integer, counts: z.record(text, integer) })),
  totals: list(object({ key, count: integer })),
});

export function entryIn(parts: readonly string[] | undefined): DenialRequest['before'] {
  if (!parts) return undefined;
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

function readTime(name: 'from' | 'to', given: string): Date | undefined {
  const instant = isDate(given)
    ? `${given}T${name === 'from' ? '00:00:00.000000000' : '23:59:59.999000000'}Z`
    : // An unescaped `+` in a query arrives as a space.
      parseInstant(given.replace(/(?<=:\d\d(?:\.\d{1,9})?) (?=\d\d:\d\d$)/, '+'));
  if (instant === undefined || instant.startsWith('0000')) return undefined;
  // Rows are timed to the millisecond, and `Date` drops finer digits, which would move `from` earlier.
  const roundUp = name === 'from' && !instant.endsWith('000000Z');
  return new Date(Date.parse(instant) + (roundUp ? 1 : 0));
}
