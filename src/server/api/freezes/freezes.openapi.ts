import { pageSchema } from '../proposals/proposals.openapi.js';

const text = { type: 'string' };

export const freezeTargetSchema = {
  type: 'object',
  additionalProperties: false,
  properties: {
    actor: { ...text, description: 'The subject that the agents act for.' },
    agent: text,
    all: { type: 'boolean', description: 'Every agent. Not beside `actor` or `agent`.' },
  },
};

const properties = {
  id: text,
  actor: { ...text, nullable: true, description: 'Null means any.' },
  agent: { ...text, nullable: true, description: 'Null means any.' },
  at: { ...text, format: 'date-time' },
  decision: { ...text, format: 'uuid' },
  rule: { ...text, nullable: true, description: 'The limit that froze it.' },
  by: { ...text, nullable: true, description: 'Or else, who did.' },
};

export const freezePageSchema = pageSchema({ type: 'object', required: Object.keys(properties), properties });
