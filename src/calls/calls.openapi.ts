import { originsSchema } from '../fence/origins.openapi.js';
import { pageSchema } from '../proposals/proposals.openapi.js';

const text = { type: 'string' };
const uuid = { ...text, format: 'uuid' };

const shown = { id: uuid, operation: text, arguments: { type: 'object', additionalProperties: true } };
const unknown = {
  ...shown,
  proposal: uuid,
  at: { ...text, format: 'date-time' },
  attempts: { type: 'integer' },
  cause: { ...text, nullable: true, description: 'How its last attempt ended.' },
};

export const shownCallSchema = {
  type: 'object',
  required: Object.keys(shown),
  properties: { ...shown, untrusted: originsSchema },
};

export const unknownCallsSchema = pageSchema({
  type: 'object',
  required: Object.keys(unknown),
  properties: { ...unknown, untrusted: originsSchema },
});

export const settlementSchema = {
  type: 'object',
  required: ['state'],
  additionalProperties: false,
  properties: { state: { ...text, enum: ['succeeded', 'failed'] } },
};
