import type { ApiResponseSchemaHost } from '@nestjs/swagger';
import { flagNames } from '../../core/provenance/flags.js';

type Schema = ApiResponseSchemaHost['schema'];

const text = { type: 'string' };
const count = { type: 'integer' };
const object = { type: 'object' };

export const chatRequestSchema: Schema = {
  ...object,
  description: "As in OpenAI's Chat Completions API. Other fields are passed on.",
  required: ['messages'],
  properties: {
    model: text,
    messages: {
      type: 'array',
      minItems: 1,
      items: {
        ...object,
        required: ['role'],
        properties: {
          role: { ...text, enum: ['system', 'developer', 'user', 'assistant', 'tool', 'function'] },
          content: {
            oneOf: [
              { ...text, nullable: true },
              { type: 'array', items: object },
            ],
          },
        },
      },
    },
    stream: { type: 'boolean' },
    stream_options: { ...object, properties: { include_usage: { type: 'boolean' } } },
  },
};

const flag = {
  ...object,
  required: ['name', 'score', 'reason'],
  properties: {
    message: { ...count, description: "Its place in the request's messages." },
    choice: { ...count, description: "Or its place in the reply's choices." },
    name: { ...text, enum: [...flagNames] },
    score: { type: 'number', minimum: 0, maximum: 1 },
    reason: text,
  },
};

export const completionSchema: Schema = {
  ...object,
  required: ['object', 'choices', 'countersign'],
  properties: {
    id: text,
    object: { ...text, enum: ['chat.completion'] },
    created: count,
    model: text,
    choices: {
      type: 'array',
      items: {
        ...object,
        required: ['index', 'message', 'finish_reason'],
        properties: { index: count, message: object, finish_reason: text },
      },
    },
    usage: object,
    countersign: { ...object, required: ['flags'], properties: { flags: { type: 'array', items: flag } } },
  },
};
