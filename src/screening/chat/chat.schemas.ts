import { z } from 'zod';
import { anyObject, flag, integer, list, object, text } from '../../server/platform/schema.js';
import { flagMembers } from '../../server/api/conversations/conversations.schemas.js';

/** Only describes the body. `readRequest` reads it, since whatever it does not know must reach the model unchanged. */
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

const placedFlag = object({
  message: integer.optional().describe("Its place in the request's messages."),
  choice: integer.optional().describe("Or its place in the reply's choices."),
  ...flagMembers,
});

export const completionSchema = object({
  id: text.optional(),
  object: z.literal('chat.completion'),
  created: integer.optional(),
  model: text.optional(),
  choices: list(object({ index: integer, message: anyObject, finish_reason: text })),
  usage: anyObject.optional(),
  countersign: object({ flags: list(placedFlag) }),
});
