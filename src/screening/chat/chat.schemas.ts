import { z } from 'zod';
import { anyObject, flag, integer, list, object, text } from '../../server/platform/schema.js';
import { flagMembers } from '../../server/api/conversations/conversations.schemas.js';

// These only describe the bodies. An adapter reads one, since whatever it does not know must reach the model unchanged.

export const chatRequestSchema = z
  .object({
    model: text.optional(),
    messages: z
      .array(
        z.object({
          role: z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
          content: z.xor([text.nullable(), list(anyObject)]).optional(),
        }),
      )
      .min(1),
    stream: flag.optional(),
    stream_options: z.object({ include_usage: flag.optional() }).optional(),
  })
  .describe("As in OpenAI's Chat Completions API. Other fields are passed on.");

export const responsesRequestSchema = z
  .object({
    model: text.optional(),
    instructions: text.nullish(),
    input: z.xor([text, list(anyObject)]).optional(),
    stream: flag.optional(),
  })
  .describe("As in OpenAI's Responses API. Other fields are passed on.");

export const messagesRequestSchema = z
  .object({
    model: text.optional(),
    max_tokens: integer.optional(),
    system: z.xor([text, list(anyObject)]).optional(),
    messages: z.array(z.object({ role: text, content: z.xor([text, list(anyObject)]) })).min(1),
    stream: flag.optional(),
  })
  .describe("As in Anthropic's Messages API. Other fields are passed on.");

const placedFlag = object({
  message: integer.optional().describe("Its place in the request's `messages` or `input`."),
  choice: integer.optional().describe("Or its place in the reply's choices: 0 where an API has one reply."),
  ...flagMembers,
});

const replyMembers = {
  id: text.optional(),
  model: text.optional(),
  usage: anyObject.optional(),
  countersign: object({ flags: list(placedFlag) }),
};

export const responseSchema = object({
  ...replyMembers,
  object: z.literal('response'),
  status: text,
  output: list(anyObject),
});

export const messageSchema = object({
  ...replyMembers,
  type: z.literal('message'),
  content: list(anyObject),
  stop_reason: text,
});

export const completionSchema = object({
  ...replyMembers,
  object: z.literal('chat.completion'),
  created: integer.optional(),
  choices: list(object({ index: integer, message: anyObject, finish_reason: text })),
});
