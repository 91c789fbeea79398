import { z } from 'zod';
import {
  flag,
  jsonObject,
  list,
  object,
  only,
  storableText,
  text,
  texts,
  time,
  uuid,
} from '../../platform/schema.js';
import { paging } from '../../platform/page.js';
import { sources } from '../../../core/provenance/transcript.js';
import { awaitingSchema, currenciesSchema, operationSchema, originsSchema } from '../common.schemas.js';
import { origins } from '../../../core/provenance/provenance.js';
import { shownCallMembers } from '../calls/calls.schemas.js';

const maxReasonCharacters = 500;

export const inboxQuery = only({ ...paging, id: storableText.optional().describe('Only this proposal.') });
export type InboxQuery = z.output<typeof inboxQuery>;

/** Ignoring arguments would let an approver believe that they had amended the proposal. */
export const approvalBody = only({}).optional();

export const rejectionBody = only({
  reason: text
    .trim()
    .refine(
      (reason) => Array.from(reason.slice(0, 2 * maxReasonCharacters + 1)).length <= maxReasonCharacters,
      `can have at most ${maxReasonCharacters} characters`,
    )
    .meta({ maxLength: maxReasonCharacters, description: 'The proposer is told it.' })
    .transform((reason) => (reason === '' ? null : reason))
    .nullish(),
}).optional();

const names = texts.optional();
const withheld = names.describe('Left out, because they come from a record that the approver may not read.');
const origin = z.enum(origins);

const writeSchema = object({
  operation: operationSchema,
  entity: text,
  id: text.nullable().describe('Null if it is made of values that the approver may not read.'),
  before: jsonObject.nullable(),
  after: jsonObject.nullable(),
  untrusted: originsSchema,
  untrusted_before: originsSchema,
  currencies: currenciesSchema,
  sensitive: names.describe('The fields of `before` that are sensitive. Do not display them unasked.'),
  change: jsonObject.optional().describe('What it adds to a number, or appends to a list.'),
  running: names.describe(
    'Of these fields only the change is approved. Before and after are as of the proposal.',
  ),
  cleared: names.describe('The fields that it clears in a record that the approver may not read.'),
  withheld,
  partial: flag.optional().describe('Fields that the approver may not see are left out.'),
  supplied: texts.describe("The fields that the proposer chose. A named action's effects have none."),
});
export type ShownWrite = z.output<typeof writeSchema>;

const heldCallSchema = object({ ...shownCallMembers, withheld });
export type ShownHeldCall = z.output<typeof heldCallSchema>;

const provenanceSchema = object({
  path: text.meta({ example: 'lines[2].iban' }),
  origin,
  near: object({ text, origin: origin.exclude(['unknown']) })
    .optional()
    .describe('A different value of the conversation that this one nearly matches.'),
});

/** An item of the inbox. Its values are unmasked, and are those after binding. */
export const approvalRequestSchema = object({
  id: uuid,
  at: time,
  expires_at: time,
  actor: text,
  user: text,
  agent: text.nullable(),
  frozen: flag.optional().describe('Its agent is frozen, so the last approval would deny it for good.'),
  action: text,
  description: text.optional().describe('Of a named action.'),
  awaiting: awaitingSchema,
  approvals: list(object({ rule: text, by: text, at: time })),
  input: jsonObject,
  untrusted: originsSchema,
  currencies: currenciesSchema,
  supplied: names.describe("The named action's inputs that the proposer chose."),
  withheld,
  conversation: uuid.optional().describe('The conversation that it was proposed in.'),
  provenance: list(provenanceSchema)
    .optional()
    .describe('Where each supplied text, number and date came from. Sensitive fields are left out.'),
  writes: list(writeSchema),
  calls: list(heldCallSchema).optional().describe('What approving it would send.'),
});
export type ApprovalRequest = z.output<typeof approvalRequestSchema>;

const passageSchema = object({
  at: time,
  source: z.enum(sources),
  flags: texts,
  paths: texts.describe(
    'The values of the proposal that no earlier untrusted message holds, and this one does.',
  ),
  cursor: text.nullable().describe("For the page of the conversation's timeline that begins with it."),
  text: object({ before: text, match: text, after: text })
    .optional()
    .describe('Untrusted. Only with `conversation.read`, and until the conversation ends.'),
});
export type ShownPassage = z.output<typeof passageSchema>;

export const passagesSchema = object({ items: list(passageSchema) });
