import { applyDecorators } from '@nestjs/common';
import { ApiNotFoundResponse, ApiOkResponse, ApiQuery } from '@nestjs/swagger';
import { defaultPageItems, maxPageItems } from '../../platform/page.js';
import type { RecordEvent } from './history.js';

const text = { type: 'string' };
const optionalText = { type: 'string', nullable: true };
const id = { type: 'string', format: 'uuid' };
const at = { type: 'string', format: 'date-time' };
const index = { type: 'integer', description: 'Of the entry in the log.' };
const contract = { ...text, description: 'The contract that was in force: see `/v1/contracts/{id}`.' };

export function ApiRecordHistory(): MethodDecorator {
  const properties = {
    decision: id,
    index,
    at,
    operation: { ...text, enum: ['create', 'update', 'delete'] },
    version: { type: 'integer' },
    actor: text,
    agent: optionalText,
    action: optionalText,
    approved_by: optionalText,
    contract,
    trace_id: optionalText,
  } satisfies Record<keyof RecordEvent, object>;
  return applyDecorators(
    ApiQuery({
      name: 'limit',
      required: false,
      schema: { type: 'integer', minimum: 1, maximum: maxPageItems, default: defaultPageItems },
    }),
    ApiQuery({ name: 'cursor', required: false, schema: text }),
    ApiOkResponse({
      description: 'Newest first. Empty if no such record was ever written.',
      schema: {
        type: 'object',
        required: ['items', 'next_cursor'],
        properties: {
          items: { type: 'array', items: { type: 'object', required: Object.keys(properties), properties } },
          next_cursor: optionalText,
        },
      },
    }),
  );
}

export function ApiDecisionHistory(): MethodDecorator {
  const properties = { index, type: { ...text, enum: ['decision', 'call'] }, at, contract };
  const entry = { type: 'object', required: Object.keys(properties), properties, additionalProperties: true };
  return applyDecorators(
    ApiOkResponse({
      description: 'Oldest first. Each entry is a leaf of the log, with its index.',
      schema: {
        type: 'object',
        required: ['id', 'entries'],
        properties: { id, entries: { type: 'array', items: entry } },
      },
    }),
    ApiNotFoundResponse({ description: '`not_found`: the log has no such decision.' }),
  );
}
