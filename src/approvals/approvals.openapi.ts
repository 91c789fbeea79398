import { shownCallSchema } from '../calls/calls.openapi.js';
import { originsSchema } from '../fence/origins.openapi.js';
import { awaitingSchema, pageSchema } from '../proposals/proposals.openapi.js';

const text = { type: 'string' };
const time = { ...text, format: 'date-time' };
const values = { type: 'object', additionalProperties: true };

const approval = {
  type: 'object',
  required: ['rule', 'by', 'at'],
  properties: { rule: text, by: text, at: time },
};

const write = {
  type: 'object',
  required: ['operation', 'entity', 'id', 'before', 'after', 'supplied'],
  properties: {
    operation: { ...text, enum: ['create', 'update', 'delete'] },
    entity: text,
    id: text,
    before: { ...values, nullable: true },
    after: { ...values, nullable: true },
    untrusted: originsSchema,
    untrusted_before: originsSchema,
    partial: { type: 'boolean', description: 'Fields that the approver may not see are left out.' },
    supplied: { type: 'array', items: text, description: 'The fields that the proposer chose.' },
  },
};

const properties = {
  id: { ...text, format: 'uuid' },
  at: time,
  expires_at: time,
  actor: text,
  user: text,
  agent: { ...text, nullable: true },
  action: text,
  awaiting: awaitingSchema,
  approvals: { type: 'array', items: approval },
  input: values,
  writes: { type: 'array', items: write },
};

const ofNamedAction = {
  calls: { type: 'array', items: shownCallSchema, description: 'What approving it would send.' },
  description: text,
  supplied: { type: 'array', items: text, description: "The named action's inputs that the proposer chose." },
};

export const inboxSchema = pageSchema({
  type: 'object',
  required: Object.keys(properties),
  properties: { ...properties, ...ofNamedAction, untrusted: originsSchema },
});
