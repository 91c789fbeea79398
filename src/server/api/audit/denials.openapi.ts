import { applyDecorators } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiQuery } from '@nestjs/swagger';
import { effects, stages } from '../../../core/decision/decision.js';
import { defaultPageItems, maxPageItems } from '../../platform/page.js';
import {
  defaultTopKeys,
  denialFilterNames,
  denialFilters,
  dimensions,
  exportFormats,
  intervals,
  maxTopKeys,
  type DenialRow,
} from '../../../core/log/denial-report.js';

const text = { type: 'string' };
const optionalText = { type: 'string', nullable: true };
const limit = { type: 'integer', minimum: 1, maximum: maxPageItems, default: defaultPageItems };
const cursor = { type: 'string', description: 'The `next_cursor` of the page before.' };

const columns = {
  decision: { type: 'string', format: 'uuid' },
  at: { type: 'string', format: 'date-time' },
  actor: text,
  agent: optionalText,
  action: { ...optionalText, description: 'Null if the contract has no such action.' },
  stage: { type: 'string', enum: [...stages] },
  rule: text,
  field: optionalText,
  effect: { type: 'string', enum: [...effects] },
  value_hash: { ...optionalText, description: 'A keyed HMAC of the canonical value.' },
  value_masked: { ...optionalText, description: "The value's form, with at most a quarter of it shown." },
  contract: text,
  trace_id: optionalText,
  dry_run: { type: 'boolean' },
} satisfies Record<Exclude<keyof DenialRow, 'found_in'>, object>;

const found_in = {
  ...optionalText,
  description: 'In a search, if the finding is about another value: the field that held the sought one.',
};

const filters = denialFilterNames.map((name) =>
  ApiQuery({ name, required: false, description: denialFilters[name], schema: text }),
);

/** The filters, paging and answer that both routes share. */
export function ApiDenialPage(): MethodDecorator {
  return applyDecorators(
    ...filters,
    ApiQuery({ name: 'limit', required: false, schema: limit }),
    ApiQuery({ name: 'cursor', required: false, schema: cursor }),
    ApiOkResponse({
      description: 'Denial rows, newest first.',
      schema: {
        type: 'object',
        required: ['items', 'next_cursor'],
        properties: {
          items: {
            type: 'array',
            items: { type: 'object', required: Object.keys(columns), properties: { ...columns, found_in } },
          },
          next_cursor: optionalText,
        },
      },
    }),
  );
}

export function ApiDenialSearchBody(): MethodDecorator {
  return ApiBody({
    schema: {
      type: 'object',
      required: ['value'],
      additionalProperties: false,
      properties: { value: { description: 'Any JSON value. `50000` matches `"50000.00"`.' }, limit, cursor },
    },
  });
}

export function ApiDenialCounts(): MethodDecorator {
  const by = { type: 'string', enum: [...dimensions] };
  const interval = { type: 'string', enum: [...intervals] };
  const count = { type: 'integer' };
  const bucket = { at: columns.at, total: count, counts: { type: 'object', additionalProperties: count } };
  const key = {
    ...text,
    description:
      '`other` is all beyond the top keys, and `none` is null. A value that is spelt like either is in double quotes.',
  };
  return applyDecorators(
    ApiQuery({ name: 'by', required: false, schema: { ...by, default: 'rule' } }),
    ApiQuery({
      name: 'interval',
      required: false,
      description: 'In UTC. Default: one that suits the span.',
      schema: interval,
    }),
    ApiQuery({
      name: 'top',
      required: false,
      schema: { ...count, minimum: 1, maximum: maxTopKeys, default: defaultTopKeys },
    }),
    ...filters,
    ApiOkResponse({
      description:
        'Exact counts. Buckets are oldest first, and empty ones are left out. Totals are largest first, then `other`.',
      schema: {
        type: 'object',
        required: ['interval', 'by', 'buckets', 'totals'],
        properties: {
          interval,
          by,
          buckets: {
            type: 'array',
            items: { type: 'object', required: Object.keys(bucket), properties: bucket },
          },
          totals: {
            type: 'array',
            items: { type: 'object', required: ['key', 'count'], properties: { key, count } },
          },
        },
      },
    }),
  );
}

export function ApiDenialExport(): MethodDecorator {
  return applyDecorators(
    ApiQuery({
      name: 'format',
      required: false,
      schema: { ...text, enum: [...exportFormats], default: 'csv' },
    }),
    ...filters,
    ApiOkResponse({
      description: 'Every matching row, newest first, as a stream.',
      content: { 'text/csv': { schema: text }, 'application/jsonl': { schema: text } },
    }),
  );
}
