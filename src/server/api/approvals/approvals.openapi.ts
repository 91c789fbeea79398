import { shownCallSchema } from '../calls/calls.openapi.js';
import { originsSchema } from '../../platform/http/origins.openapi.js';
import { awaitingSchema, pageSchema } from '../proposals/proposals.openapi.js';
import { origins } from '../../../core/provenance/provenance.js';

const text = { type: 'string' };
const time = { ...text, format: 'date-time' };
const values = { type: 'object', additionalProperties: true };

const names = (description: string): object => ({ type: 'array', items: text, description });
const withheld = names('Left out, because they come from a record that the approver may not read.');

export const maxReasonCharacters = 500;

export const rejectionSchema = {
  type: 'object',
  additionalProperties: false,
  properties: {
    reason: {
      ...text,
      nullable: true,
      maxLength: maxReasonCharacters,
      description: 'The proposer is told it.',
    },
  },
};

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
    id: {
      ...text,
      nullable: true,
      description: 'Null if it is made of values that the approver may not read.',
    },
    before: { ...values, nullable: true },
    after: { ...values, nullable: true },
    untrusted: originsSchema,
    untrusted_before: originsSchema,
    change: { ...values, description: 'What it adds to a number, or appends to a list.' },
    running: names('Of these fields only the change is approved. Before and after are as of the proposal.'),
    cleared: names('The fields that it clears in a record that the approver may not read.'),
    withheld,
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

const call = { ...shownCallSchema, properties: { ...shownCallSchema.properties, withheld } };

const ofNamedAction = {
  withheld,
  calls: { type: 'array', items: call, description: 'What approving it would send.' },
  description: text,
  supplied: { type: 'array', items: text, description: "The named action's inputs that the proposer chose." },
};

const origin = { ...text, enum: [...origins] };

const ofConversation = {
  conversation: { ...text, format: 'uuid', description: 'The conversation that it was proposed in.' },
  provenance: {
    type: 'array',
    description: 'Where each supplied text, number and date came from. Sensitive fields are left out.',
    items: {
      type: 'object',
      required: ['path', 'origin'],
      properties: {
        path: { ...text, example: 'lines[2].iban' },
        origin,
        near: {
          type: 'object',
          description: 'A different value of the conversation that this one nearly matches.',
          required: ['text', 'origin'],
          properties: { text, origin },
        },
      },
    },
  },
};

export const inboxSchema = pageSchema({
  type: 'object',
  required: Object.keys(properties),
  properties: { ...properties, ...ofNamedAction, ...ofConversation, untrusted: originsSchema },
});
