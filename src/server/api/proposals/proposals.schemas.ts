import { z } from 'zod';
import {
  anyObject,
  flag,
  integer,
  jsonObject,
  list,
  object,
  only,
  text,
  texts,
  time,
  uuid,
} from '../../platform/schema.js';
import { maxPageItems, paging } from '../../platform/page.js';
import {
  awaitingSchema,
  callStatusSchema,
  findingSchema,
  originsSchema,
  recordMembers,
} from '../common.schemas.js';
import { outcomes } from '../../../core/decision/decision.js';
import type { JsonSchema } from './input-schema.js';

export const maxWaitSeconds = 60;

/** Only describes the body. `readProposal` in the core reads it, for MCP and `countersign test` too. */
export const proposalSchema = z.strictObject({
  action: text.meta({ example: 'payment.create' }),
  id: z
    .union([text, z.number()])
    .nullish()
    .describe('The target of an update or delete; on create, a key of your own (not for agents).'),
  input: jsonObject.nullish().meta({ example: { quote: 'q1', amount: '60.00' } }),
  unset: texts.nullish().describe('Optional fields that an update clears.'),
  dry_run: flag.nullish().describe('Decide and log, but write nothing.'),
});

const waitAdvice = `must be a number of seconds from 0 to ${maxWaitSeconds}`;

export const waitQuery = only({
  wait: z
    .preprocess(
      (given) => (typeof given === 'string' && /^\d+(\.\d+)?$/.test(given) ? Number(given) : given),
      z.number(waitAdvice).min(0).max(maxWaitSeconds, waitAdvice),
    )
    .default(0)
    .describe('Seconds to wait for a pending proposal, and for its queued calls, to end.'),
});
export type WaitQuery = z.output<typeof waitQuery>;

export const decisionSchema = object({
  id: uuid,
  outcome: z.enum(outcomes),
  action: text.nullable(),
  at: time,
  contract: text,
  dry_run: flag.optional(),
  expires_at: time.optional().describe('While it is pending.'),
  awaiting: awaitingSchema.optional(),
  review: object({ verdict: z.enum(['approve', 'reject', 'expire']), by: text.nullable() })
    .optional()
    .describe(
      'The latest review of a held proposal, made at `at`. It may be by someone else. An agent is not told it.',
    ),
  reason: text.optional().describe('Why an approver rejected it, or the same proposal before it.'),
  freeze: object({ id: text, actor: text.nullable(), agent: text.nullable() })
    .optional()
    .describe('The freeze that a person made or lifted.'),
  findings: list(findingSchema),
  findings_omitted: integer.optional(),
  returns: jsonObject
    .optional()
    .describe("The action's `returns`. Only its proposer gets them, as they were when it was proposed."),
  untrusted: originsSchema,
  withheld: texts
    .optional()
    .describe('The `returns` that are left out, since this token may not read what they come from.'),
  records: list(object(recordMembers)).describe('The written records that this token may read.'),
  calls: list(callStatusSchema).optional(),
  would_call: texts.optional().describe('Of an allowed dry run: the operation of each call.'),
});
export type PresentedDecision = z.output<typeof decisionSchema>;

export const actionsQuery = only({ ...paging, limit: paging.limit.unwrap().default(maxPageItems) });

export const offeredActionSchema = object({
  action: text,
  description: text,
  id: z.enum(['required', 'optional', 'never']).describe('Whether the proposal carries an `id`.'),
  input_schema: anyObject as z.ZodType<JsonSchema>,
  returns: texts.optional().describe('The values that it answers with, also in a dry run.'),
  unset: texts.describe('The fields that `unset` may name.'),
  tool: text.nullable().describe('Its name as a tool for a model. Null if the contract hides it.'),
});
export type OfferedAction = z.output<typeof offeredActionSchema>;
