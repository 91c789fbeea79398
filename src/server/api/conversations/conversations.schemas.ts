import { z } from 'zod';
import {
  boundedList,
  flag,
  integer,
  list,
  object,
  only,
  text,
  texts,
  time,
  uuid,
  wholeNumber,
} from '../../platform/schema.js';
import { findingSchema } from '../common.schemas.js';
import { outcomes } from '../../../core/decision/decision.js';
import { isRecordId } from '../../../core/decision/state/term.js';
import { flagNames } from '../../../core/provenance/flags.js';
import { sources } from '../../../core/provenance/transcript.js';
import { asId } from '../../../core/values/decimal.js';
import { isJsonObject, type Json } from '../../../core/values/json.js';
import { maxHeaderBytes } from '../../platform/limits.js';
import { openGrant, type Pins } from '../../../store/conversations/conversation.js';
import {
  defaultLifeSeconds,
  maxLifeSeconds,
  maxMessageCharacters,
  maxMessagesPerPost,
  maxPinnedIds,
} from '../../../store/conversations/limits.js';
import { maxImageBytes, type PostedMessage } from './message-screen.js';

function isPins(value: unknown): value is Record<string, string | string[]> {
  const isId = (id: unknown): boolean => typeof id === 'string' && isRecordId(id);
  return (
    isJsonObject(value as Json) &&
    Object.values(value as object)
      .flat()
      .map(asId)
      .every(isId)
  );
}

/** Not `z.record`, whose issues would quote the caller's keys. */
const pinsSchema = z
  .custom<Record<string, string | string[]>>(
    isPins,
    "must map each entity to a record's id, or to a list of them",
  )
  .meta({
    type: 'object',
    description: 'By entity: the only records of it that the agent may reach.',
    additionalProperties: { oneOf: [{ type: 'string' }, { type: 'array', items: { type: 'string' } }] },
    example: { quote: 'q1' },
  })
  .transform((pins): Pins =>
    Object.fromEntries(
      Object.entries(pins).map(([entity, ids]) => [entity, [...new Set([ids].flat().map(asId))]]),
    ),
  )
  .refine(
    (pins) => Object.values(pins).flat().length <= maxPinnedIds,
    `may hold at most ${maxPinnedIds} ids`,
  );

export const openingBody = only({
  token: text.max(maxHeaderBytes).describe("The user's agent token."),
  pins: pinsSchema.nullish(),
  roles: z.array(text).min(1).nullish().describe("Only these of the token's agent roles grant anything."),
  expires_in: wholeNumber(1, maxLifeSeconds).nullable().default(defaultLifeSeconds),
}).transform(({ token, pins, roles, expires_in }) => ({
  token: token.trim().replace(/^bearer +/i, ''),
  pins: pins ?? {},
  roles: roles ? [...new Set(roles)] : undefined,
  lifeSeconds: expires_in ?? defaultLifeSeconds,
}));
export type Opening = z.output<typeof openingBody>;

export const openedSchema = object({
  id: uuid,
  handle: text.describe("The agent's bearer token. It is shown only here."),
  expires_at: time,
});
export type OpenedConversation = z.output<typeof openedSchema>;

export const messageText = text
  .refine(({ length }) => length <= maxMessageCharacters, {
    error: `has more than ${maxMessageCharacters} characters. Split it between lines. Nothing was added`,
    params: { code: 'message_too_large' },
  })
  .meta({ maxLength: maxMessageCharacters });

const source = z.enum(sources);

/** For a route that takes images: room for two of the largest in base64, and for text beside them. */
export const imageBody = { largeBody: { maxBytes: 3 * maxImageBytes, grant: openGrant } };

/** Tools that write base64 break its lines, and browsers put a data URL's head before it. */
const image = text
  .transform((given) => given.replace(/^data:[^,]{0,100};base64,/, ''))
  .refine((base64) => base64 !== '' && !/[^\w+/=\s-]/.test(base64), 'must be an image in base64')
  .describe(
    'A PNG, JPEG, GIF or WebP, in base64. The text in it counts as a `document`, whatever the source.',
  );

export const messageMembers = {
  source,
  text: messageText.nullish().describe('Required unless there is an image.'),
  image: image.nullish(),
  signature: text.nullish().describe('For a `document`: what `POST /v1/documents` gave its chunk.'),
};

export function toMessage(
  { source, text, image, signature }: z.output<z.ZodObject<typeof messageMembers>>,
  context: z.RefinementCtx,
): PostedMessage {
  if (typeof (text ?? image) !== 'string') context.addIssue('must have "text" or "image"');
  if (typeof signature === 'string' && source !== 'document')
    context.addIssue('may have a "signature" only if it is a document');
  return { source, text: text ?? '', image: image ?? undefined, signature: signature ?? undefined };
}

const messageSchema = only(messageMembers).transform(toMessage);

export const messagesBody = z
  .union([messageSchema, only({ messages: boundedList(messageSchema, 1, maxMessagesPerPost) })])
  .transform((body) => ('messages' in body ? body.messages : [body]));

export const flagMembers = {
  name: text.meta({ enum: [...flagNames] }),
  score: z.number().min(0).max(1),
  reason: text,
};
const flags = list(object(flagMembers));

export const screenedSchema = object({
  flags,
  text: text.describe('With its secrets redacted, or the refusal that replaces it.'),
});

const summary = {
  id: uuid,
  user: text,
  agent: text.nullable(),
  pins: z.record(text, texts).readonly(),
  opened_at: time,
  expires_at: time.describe('For one that was closed, when it was.'),
  ended: flag,
  tainted: flag.describe('It holds a tool result or a document.'),
  messages: integer,
  characters: integer,
};

export const summarySchema = object(summary);

export const postedSchema = object({
  ...summary,
  screened: list(screenedSchema).describe('One for each message of the post, in its order.'),
});
export type PostedMessages = z.output<typeof postedSchema>;

const messageEventSchema = object({
  type: z.literal('message'),
  at: time,
  source,
  characters: integer,
  flags,
  text: text.optional().describe('Only with `conversation.read`, and until the conversation ends.'),
});

/** One entry of the log. A held proposal has another for each review. */
const decisionEventSchema = object({
  type: z.literal('decision'),
  at: time,
  decision: uuid,
  action: text.nullable(),
  outcome: z.enum(outcomes),
  dry_run: flag,
  findings: list(findingSchema),
  review: object({
    verdict: z.enum(['approve', 'reject', 'expire']),
    by: text.nullable(),
    rules: texts,
  }).optional(),
});

export const timelineSchema = object({
  ...summary,
  timeline: list(z.xor([messageEventSchema, decisionEventSchema])),
  next_cursor: text.nullable(),
});
export type ConversationTimeline = z.output<typeof timelineSchema>;
