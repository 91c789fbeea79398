import { originsSchema } from '../../platform/http/origins.openapi.js';
import { pageSchema } from '../proposals/proposals.openapi.js';
import { listedStates } from './present-call.js';

const text = { type: 'string' };
const uuid = { ...text, format: 'uuid' };

const shown = { id: uuid, operation: text, arguments: { type: 'object', additionalProperties: true } };
const listed = {
  ...shown,
  state: { ...text, enum: [...listedStates] },
  proposal: uuid,
  actor: { ...text, nullable: true },
  agent: { ...text, nullable: true },
  at: { ...text, format: 'date-time' },
  attempts: { type: 'integer' },
  cause: { ...text, nullable: true, description: 'How its last attempt ended.' },
  held: { type: 'boolean', description: 'A freeze keeps it from being sent.' },
  draws: {
    type: 'array',
    description: 'What its proposal drew, and has not been given back.',
    items: { type: 'object', required: ['total', 'amount'], properties: { total: text, amount: text } },
  },
};

export const shownCallSchema = {
  type: 'object',
  required: Object.keys(shown),
  properties: { ...shown, untrusted: originsSchema },
};

export const listedCallsSchema = pageSchema({
  type: 'object',
  required: Object.keys(listed),
  properties: { ...listed, untrusted: originsSchema },
});

export const settlementSchema = {
  type: 'object',
  required: ['state'],
  additionalProperties: false,
  properties: { state: { ...text, enum: ['succeeded', 'failed'] } },
};
