import { findingSchema } from '../proposals/proposals.openapi.js';
import { maxRowsPerRequest } from './import-body.js';

const text = { type: 'string' };
const flag = { type: 'boolean' };
const texts = { type: 'array', items: text };
const anyObject = { type: 'object', additionalProperties: true };

const row = {
  type: 'object',
  required: ['id'],
  additionalProperties: false,
  properties: { id: text, input: anyObject, unset: { ...texts, description: 'Optional fields to clear.' } },
};

export const importSchema = {
  type: 'object',
  required: ['rows'],
  additionalProperties: false,
  properties: {
    rows: {
      type: 'array',
      maxItems: maxRowsPerRequest,
      items: row,
    },
    dry_run: {
      ...flag,
      description:
        'Write nothing, and log only refusals. Each row is judged as if those before it were written.',
    },
    more: { ...flag, description: 'In a dry run: another request goes on with it, within 10 minutes.' },
    rehearsal: { ...text, format: 'uuid', description: 'Goes on with the dry run that answered with this.' },
    overwrite: { ...flag, description: 'The rows win over whatever has changed since the last import.' },
  },
};

const result = {
  type: 'object',
  required: ['result'],
  properties: {
    result: { ...text, enum: ['created', 'updated', 'unchanged', 'refused'] },
    decision: { ...text, format: 'uuid', description: 'If it was logged.' },
    findings: { type: 'array', items: findingSchema, description: 'Why it was refused.' },
    kept: {
      ...texts,
      description: 'Fields that stay as something else changed them. `id`: it stays deleted.',
    },
  },
};

export const resultsSchema = {
  type: 'object',
  required: ['results'],
  properties: {
    results: { type: 'array', items: result },
    rehearsal: { ...text, format: 'uuid', description: 'If the request had `more`.' },
  },
};

const column = { name: text, shape: anyObject, optional: flag, bound: flag, sensitive: flag };

export const layoutSchema = {
  type: 'object',
  required: ['entity', 'fields'],
  properties: {
    entity: text,
    fields: { type: 'array', items: { type: 'object', required: Object.keys(column), properties: column } },
  },
};
