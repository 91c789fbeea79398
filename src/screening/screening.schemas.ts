import { z } from 'zod';
import { object, only, text } from '../server/platform/schema.js';
import { paging } from '../server/platform/page.js';
import { hasHiddenCharacters } from '../core/provenance/words.js';
import { messageMembers, messageText, toMessage } from '../server/api/conversations/conversations.schemas.js';
import { chunkStates } from '../store/documents/document-store.js';
import { maxMessageCharacters } from '../store/conversations/limits.js';

const maxReferenceCharacters = 500;

export const tooLarge = {
  413: `\`message_too_large\`: a text has more than ${maxMessageCharacters} characters.`,
};

export const screeningBody = only({
  ...messageMembers,
  system: messageText.nullish().describe("A system prompt that a `model`'s text must not repeat."),
}).transform(({ system, ...message }, context) => ({ message: toMessage(message, context), system }));
export type ScreeningBody = z.output<typeof screeningBody>;

export const signingBody = only({
  text: messageText,
  reference: text
    .refine(
      (name) => name.length <= maxReferenceCharacters && !hasHiddenCharacters(name),
      `may have up to ${maxReferenceCharacters} visible characters`,
    )
    .meta({ maxLength: maxReferenceCharacters, description: 'Where a reviewer can find the chunk.' })
    .nullish(),
});
export type SigningBody = z.output<typeof signingBody>;

export const chunksQuery = only({ ...paging, state: z.enum(chunkStates).default('quarantined') });
export type ChunksQuery = z.output<typeof chunksQuery>;

const chunk = {
  id: text,
  reference: text.nullable(),
  score: z.number().describe('That of the flag which quarantined it, or 0.'),
  reason: text.nullable(),
  state: z.enum(chunkStates),
  changed_by: text.nullable(),
  changed_at: z.date().meta({ type: 'string', format: 'date-time' }),
};

export const chunkSchema = object(chunk);
export const signedSchema = object({ ...chunk, signature: text });
export type SignedChunk = z.output<typeof signedSchema>;
