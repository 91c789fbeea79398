import { outcomes } from '../../../core/decision/decision.js';
import type { JsonSchema } from '../proposals/input-schema.js';

// Clients refuse a result that does not fit, and keep schemas across upgrades, so every object is open.

const text = { type: 'string' };
const textOrNull = { anyOf: [text, { type: 'null' }] };

export const recordOutput: JsonSchema = {
  type: 'object',
  required: ['entity', 'id', 'version', 'data'],
  properties: { entity: text, id: text, version: { type: 'integer' }, data: { type: 'object' } },
};

export const pageOutput: JsonSchema = {
  type: 'object',
  required: ['items', 'next_cursor'],
  properties: { items: { type: 'array', items: recordOutput }, next_cursor: textOrNull },
};

export const queryOutput: JsonSchema = {
  type: 'object',
  required: ['items', 'has_more'],
  properties: { items: { type: 'array', items: recordOutput }, has_more: { type: 'boolean' } },
};

export const decisionOutput: JsonSchema = {
  type: 'object',
  required: ['id', 'outcome', 'findings', 'records'],
  properties: {
    id: text,
    outcome: { ...text, enum: outcomes },
    next_step: text,
    approval_url: { ...text, description: 'While it is pending: where a person approves or rejects it.' },
    expires_at: text,
    reason: { ...text, description: 'Why an approver rejected it.' },
    findings: {
      type: 'array',
      items: {
        type: 'object',
        required: ['stage', 'rule', 'field', 'effect', 'message'],
        properties: { stage: text, rule: text, field: textOrNull, effect: text, message: text },
      },
    },
    returns: { type: 'object', description: 'What the action worked out.' },
    records: { type: 'array', items: recordOutput },
    calls: {
      type: 'array',
      items: {
        type: 'object',
        required: ['id', 'operation', 'state'],
        properties: { id: text, operation: text, state: text, response: { type: 'object' } },
      },
    },
  },
};
