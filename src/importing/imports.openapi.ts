import { findingSchema } from '../proposals/proposals.openapi.js';
import { maxEarlierRows, maxRowsPerRequest } from './import-body.js';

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

const after = {
  type: 'array',
  maxItems: maxEarlierRows,
  items: row,
  description: 'In a dry run: rows to take as written already.',
};

export const importSchema = {
  type: 'object',
  required: ['rows'],
  additionalProperties: false,
  properties: {
    rows: {
      type: 'array',
      maxItems: maxRowsPerRequest,
      items: { ...row, properties: { ...row.properties, after } },
    },
    dry_run: { ...flag, description: 'Write nothing, and log only refusals.' },
  },
};

const result = {
  type: 'object',
  required: ['result'],
  properties: {
    result: { ...text, enum: ['created', 'updated', 'unchanged', 'refused'] },
    decision: { ...text, format: 'uuid', description: 'If it was logged.' },
    findings: { type: 'array', items: findingSchema, description: 'Why it was refused.' },
    consulted: { ...texts, description: 'In a dry run: other ids of this entity that the verdict rests on.' },
  },
};

export const resultsSchema = {
  type: 'object',
  required: ['results'],
  properties: { results: { type: 'array', items: result } },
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
