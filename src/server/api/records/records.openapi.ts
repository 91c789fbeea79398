import { applyDecorators } from '@nestjs/common';
import { ApiOkResponse, ApiParam, ApiQuery, ApiResponse } from '@nestjs/swagger';
import type { PresentedRecord } from '../../../core/decision/present.js';
import { originsSchema } from '../../platform/http/origins.openapi.js';
import { defaultPageItems, maxPageItems } from '../../platform/page.js';
import type { Change } from './change-feed.js';

const text = { type: 'string' };

const recordMembers = {
  entity: text,
  id: text,
  version: { type: 'integer', minimum: 1 },
  data: {
    type: 'object',
    additionalProperties: true,
    description: "The entity's fields. Currency and decimal values are strings.",
  },
  untrusted: originsSchema,
} satisfies Record<keyof PresentedRecord, object>;

const changeMembers = {
  cursor: { ...text, description: 'Send it as `cursor` to resume after this change.' },
  decision: { ...text, format: 'uuid' },
  at: { ...text, format: 'date-time' },
  operation: { ...text, enum: ['create', 'update', 'delete'] },
  ...recordMembers,
} satisfies Record<keyof Change, object>;

export function ApiRecord(): MethodDecorator {
  return applyDecorators(
    ApiParam({ name: 'entity', schema: text }),
    ApiParam({ name: 'id', schema: text }),
    ApiOkResponse({ description: 'The record.', schema: objectOf(recordMembers) }),
    ApiResponse({
      status: 404,
      description: '`not_found`: it does not exist, or the token may not read it.',
    }),
  );
}

export function ApiRecordPage(): MethodDecorator {
  return applyDecorators(
    ApiParam({ name: 'entity', schema: text }),
    ApiQuery({
      name: 'filters',
      required: false,
      style: 'form',
      explode: true,
      description:
        '`field=value` for `id` or any field. A field named `limit` or `cursor` takes the prefix `data.`.',
      schema: { type: 'object', additionalProperties: text },
    }),
    ApiPage('Records in id order.', recordMembers),
  );
}

export function ApiChangePage(): MethodDecorator {
  return applyDecorators(
    ApiQuery({
      name: 'entity',
      required: false,
      description: 'Only the changes of this entity.',
      schema: text,
    }),
    ApiPage('Changes in log order. A delete shows the record as it last stood.', changeMembers),
  );
}

function ApiPage(description: string, members: Record<string, object>): MethodDecorator {
  const limit = { type: 'integer', minimum: 1, maximum: maxPageItems, default: defaultPageItems };
  const items = { type: 'array', items: objectOf(members) };
  return applyDecorators(
    ApiQuery({ name: 'limit', required: false, schema: limit }),
    ApiQuery({ name: 'cursor', required: false, description: 'From the page before.', schema: text }),
    ApiOkResponse({ description, schema: objectOf({ items, next_cursor: { ...text, nullable: true } }) }),
    ApiResponse({ status: 400, description: '`invalid_query` or `invalid_cursor`.' }),
    ApiResponse({ status: 403, description: '`forbidden`: the token may read no entity of that name.' }),
  );
}

function objectOf(properties: Record<string, object>): object {
  return {
    type: 'object',
    required: Object.keys(properties).filter((name) => name !== 'untrusted'),
    properties,
  };
}
