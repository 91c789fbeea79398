import type { ApiResponseSchemaHost } from '@nestjs/swagger';
import { messageSchema } from '../server/api/conversations/conversations.openapi.js';
import { maxMessageCharacters } from '../store/conversations/limits.js';
import { pageSchema } from '../server/api/proposals/proposals.openapi.js';
import { chunkStates } from '../store/documents/document-store.js';

type Schema = ApiResponseSchemaHost['schema'];

export const maxReferenceCharacters = 500;

const text = { type: 'string' };
const longText = { ...text, maxLength: maxMessageCharacters };
const textOrNull = { ...text, nullable: true };

export const tooLarge = {
  status: 413,
  description: `\`message_too_large\`: a text has more than ${maxMessageCharacters} characters.`,
};

export const screeningSchema: Schema = {
  ...messageSchema,
  properties: {
    ...messageSchema.properties,
    system: { ...longText, description: "A system prompt that a `model`'s text must not repeat." },
  },
};

export const signingSchema: Schema = {
  type: 'object',
  required: ['text'],
  properties: {
    text: longText,
    reference: {
      ...text,
      maxLength: maxReferenceCharacters,
      description: 'Where a reviewer can find the chunk.',
    },
  },
  additionalProperties: false,
};

const chunk = {
  id: text,
  reference: textOrNull,
  score: { type: 'number', description: 'That of the flag which quarantined it, or 0.' },
  reason: textOrNull,
  state: { ...text, enum: [...chunkStates] },
  changed_by: textOrNull,
  changed_at: { ...text, format: 'date-time' },
};

export const chunkSchema: Schema = { type: 'object', required: Object.keys(chunk), properties: chunk };
export const chunkPageSchema = pageSchema(chunkSchema);
export const signedSchema: Schema = {
  type: 'object',
  required: [...Object.keys(chunk), 'signature'],
  properties: { ...chunk, signature: text },
};
