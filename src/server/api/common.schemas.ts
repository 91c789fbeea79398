import { z } from 'zod';
import {
  flag,
  anyObject,
  integer,
  jsonObject,
  list,
  object,
  text,
  texts,
  uuid,
  only,
} from '../platform/schema.js';
import type { Currencies } from '../../core/contract/currencies.js';
import { effects, stages } from '../../core/decision/decision.js';
import type { PlainParts } from '../../core/fence/fence.js';
import { callStates } from '../../core/decision/proposal.js';

/** For a route where ignoring `?dry_run=true` would write for real. */
export const noQuery = only({});

export const operationSchema = z.enum(['create', 'update', 'delete']);

export const originsSchema = z
  .record(text, z.enum(['agent', 'outside']))
  .readonly()
  .optional()
  .describe('The fields that hold untrusted text, with its origin. Fence them before a model reads them.');

export const currenciesSchema = (anyObject as z.ZodType<Currencies>)
  .optional()
  .describe("By field, the currency of its money. An object's are nested, and a map's are under `*`.");

const plainSchema = (anyObject as z.ZodType<PlainParts>)
  .optional()
  .describe('The parts of untrusted fields that cannot hold an instruction, such as codes and amounts.');

export const recordMembers = {
  entity: text,
  id: text,
  version: integer.min(1),
  data: jsonObject.describe("The entity's fields. Currency and decimal values are strings."),
  untrusted: originsSchema,
  plain: plainSchema,
  unfit: list(text)
    .optional()
    .describe(
      "The fields left out of `data`, because the application's table holds a value there that does not fit.",
    ),
};

export const findingSchema = object({
  stage: z.enum(stages),
  rule: text,
  field: text.nullable(),
  effect: z.enum(effects),
  message: text,
  item: text.optional().describe('The item of a list that it is about, as in `lines[2]`.'),
});

export const awaitingSchema = list(
  object({
    rule: text,
    message: text,
    approvers: texts,
    when: text.optional().describe('What must be true of an approver.'),
    count: integer.optional().describe('How many different people must approve, if more than one.'),
  }),
).describe('The rules that still hold it.');

const resultSchema = object({
  content: list(
    z.union([
      object({ type: z.literal('text'), text }),
      object({ type: z.enum(['image', 'audio']), mimeType: text, data: text.describe('In base64.') }),
    ]),
  ),
  structured: z.unknown().optional().describe("A JSON answer, or a tool's structured content."),
}).describe('All of the answer, if the contract asks for that. Fence it before a model reads it.');

const callErrorSchema = object({
  cause: text,
  status: integer.optional().describe("The other system's HTTP status."),
  field: text.optional().describe('The output that the answer did not fit.'),
  message: text.optional(),
  text: text.optional().describe("The other system's words. Fence them before a model reads them."),
  may_have_acted: flag.optional().describe('It has failed, but a part of it may have been done.'),
}).describe('Why the last attempt did not succeed, or why a call that did has nothing to show.');

export const callStatusSchema = object({
  id: uuid.describe('Also its idempotency key.'),
  operation: text,
  state: z.enum(callStates),
  response: jsonObject
    .optional()
    .describe(
      'The fields that the contract names. One that is withheld, whatever its type, is the text `[sensitive]`.',
    ),
  untrusted: originsSchema,
  result: resultSchema.optional(),
  error: callErrorSchema.optional(),
  plain: plainSchema,
});
