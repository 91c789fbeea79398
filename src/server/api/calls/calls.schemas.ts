import { z } from 'zod';
import {
  flag,
  integer,
  jsonObject,
  list,
  object,
  only,
  text,
  time,
  uuid,
  wholeNumber,
} from '../../platform/schema.js';
import { paging } from '../../platform/page.js';
import { currenciesSchema, originsSchema } from '../common.schemas.js';

export const listedStates = ['unknown', 'queued', 'failed'] as const;

export const callsQuery = only({
  ...paging,
  state: z
    .enum(listedStates)
    .default('unknown')
    .describe('`failed` lists only those whose draws have not been given back.'),
});
export type CallsQuery = z.output<typeof callsQuery>;

const attempts = wholeNumber(0, Number.MAX_SAFE_INTEGER)
  .optional()
  .describe('As the call was listed. If it has been sent again since, nothing is done.');

export const resendBody = only({ attempts }).optional();

export const settlementBody = only({ state: z.enum(['succeeded', 'failed']), attempts });
export type Settlement = z.output<typeof settlementBody>;

/** A call that a person is asked about, with its arguments as they are sent. */
export const shownCallMembers = {
  id: uuid,
  operation: text,
  arguments: jsonObject,
  untrusted: originsSchema,
  currencies: currenciesSchema,
};
export type ShownCall = z.output<z.ZodObject<typeof shownCallMembers>>;

export const listedCallSchema = object({
  ...shownCallMembers,
  state: z.enum(listedStates),
  proposal: uuid,
  actor: text.nullable(),
  agent: text.nullable(),
  at: time,
  attempts: integer,
  cause: text.nullable().describe('How its last attempt ended.'),
  held: flag.describe('A freeze keeps it from being sent.'),
  draws: list(object({ total: text, amount: text, currency: text.optional() })).describe(
    'What its proposal drew, and has not been given back.',
  ),
});
export type ListedCall = z.output<typeof listedCallSchema>;
