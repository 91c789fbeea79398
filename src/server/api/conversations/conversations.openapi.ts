import type { ApiResponseSchemaHost } from '@nestjs/swagger';
import { outcomes } from '../../../core/decision/decision.js';
import { findingSchema, pageSchema } from '../proposals/proposals.openapi.js';
import { flagNames } from '../../../core/provenance/flags.js';
import { sources } from '../../../core/provenance/transcript.js';
import {
  defaultLifeSeconds,
  maxLifeSeconds,
  maxMessageCharacters,
  maxMessagesPerPost,
} from '../../../store/conversations/limits.js';

type Schema = ApiResponseSchemaHost['schema'];
type Properties = Record<string, Schema>;

const text = { type: 'string' };
const texts = { type: 'array', items: text };
const uuid = { ...text, format: 'uuid' };
const time = { ...text, format: 'date-time' };
const count = { type: 'integer' };
const flag = { type: 'boolean' };
const source = { ...text, enum: [...sources] };

function object(required: Properties, optional: Properties = {}): Schema {
  return { type: 'object', required: Object.keys(required), properties: { ...required, ...optional } };
}

function body(required: Properties, optional?: Properties): Schema {
  return { ...object(required, optional), additionalProperties: false };
}

export const openingSchema = body(
  { token: { ...text, description: "The user's agent token." } },
  {
    pins: {
      type: 'object',
      description: 'By entity: the only records of it that the agent may reach.',
      additionalProperties: { oneOf: [text, texts] },
      example: { quote: 'q1' },
    },
    roles: { ...texts, minItems: 1, description: "Only these of the token's agent roles grant anything." },
    expires_in: { ...count, minimum: 1, maximum: maxLifeSeconds, default: defaultLifeSeconds },
  },
);

export const openedSchema = object({
  id: uuid,
  handle: { ...text, description: "The agent's bearer token. It is shown only here." },
  expires_at: time,
});

export const messageSchema = body(
  { source, text: { ...text, maxLength: maxMessageCharacters } },
  { signature: { ...text, description: 'For a `document`: what `POST /v1/documents` gave its chunk.' } },
);

export const flagsSchema: Schema = {
  type: 'array',
  items: object({
    name: { ...text, enum: [...flagNames] },
    score: { type: 'number', minimum: 0, maximum: 1 },
    reason: text,
  }),
};

export const screenedSchema = object({
  flags: flagsSchema,
  text: { ...text, description: 'With its secrets redacted, or the refusal that replaces it.' },
});

export const messagesSchema: Schema = {
  oneOf: [
    messageSchema,
    body({ messages: { type: 'array', items: messageSchema, minItems: 1, maxItems: maxMessagesPerPost } }),
  ],
};

const summary = {
  id: uuid,
  user: text,
  agent: { ...text, nullable: true },
  pins: { type: 'object', additionalProperties: texts },
  opened_at: time,
  expires_at: time,
  ended: flag,
  tainted: { ...flag, description: 'It holds a tool result or a document.' },
  messages: count,
  characters: count,
};

export const summarySchema = object(summary);
export const postedSchema = object({ ...summary, screened: { type: 'array', items: screenedSchema } });
export const summaryPageSchema = pageSchema(summarySchema);

const messageEvent = object(
  { type: { ...text, enum: ['message'] }, at: time, source, characters: count, flags: flagsSchema },
  { text: { ...text, description: 'Only with `conversation.read`, and until the conversation ends.' } },
);

const decisionEvent = object(
  {
    type: { ...text, enum: ['decision'] },
    at: time,
    decision: uuid,
    action: { ...text, nullable: true },
    outcome: { ...text, enum: [...outcomes] },
    dry_run: flag,
    findings: { type: 'array', items: findingSchema },
  },
  {
    review: object({
      verdict: { ...text, enum: ['approve', 'reject', 'expire'] },
      by: { ...text, nullable: true },
      rules: texts,
    }),
  },
);

export const timelineSchema = object({
  ...summary,
  timeline: { type: 'array', items: { oneOf: [messageEvent, decisionEvent] } },
  next_cursor: { ...text, nullable: true },
});
