import { z } from 'zod';
import { outcomes } from '../../../core/decision/decision.js';
import { callStates } from '../../../core/decision/proposal.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { invalidCursor, paging } from '../../platform/page.js';
import {
  flag,
  integer,
  jsonObject,
  list,
  object,
  only,
  storableText,
  text,
  texts,
  time,
  uuid,
  wholeNumber,
} from '../../platform/schema.js';
import { timeBound } from '../audit/denials.schemas.js';
import { findingSchema, operationSchema, originsSchema, recordMembers } from '../common.schemas.js';

/** Of each list in an undo's answer. Its counts go on past this. */
export const maxListed = 1000;

const name = storableText.refine(Boolean, 'must not be empty');
const kindSchema = z.enum(['agent', 'human', 'service']);

const who = {
  actor: name.optional().describe("A token's subject, or the user's name that it goes by."),
  agent: name.optional(),
};
const span = {
  ...who,
  from: timeBound('from').optional().describe('The earliest time, or a day in UTC.'),
  to: timeBound('to').optional().describe('The latest time, or a day in UTC.'),
};

const isInOrder = ({ from, to }: { from?: Date; to?: Date }): boolean => !from || !to || from <= to;
const orderAdvice = 'must not have "from" after "to"';

export const totalsQuery = only(span).refine(isInOrder, orderAdvice);
export type TotalsQuery = z.output<typeof totalsQuery>;

export const activityQuery = only({ ...span, ...paging }).refine(isInOrder, orderAdvice);
export type ActivityQuery = z.output<typeof activityQuery>;

export const agentsQuery = only({ user: who.actor, agent: who.agent, ...paging });
export type AgentsQuery = z.output<typeof agentsQuery>;

export const undoBody = only({
  ...span,
  decision: uuid.refine(isUuid, 'must be the id of a decision').optional(),
  dry_run: flag.optional().describe('Answer as the undo would, and change and log nothing.'),
  limit: wholeNumber(1, 1_000_000)
    .optional()
    .describe('Stop after this many entries at most, with a `next_cursor`. Default: go on to the end.'),
  cursor: paging.cursor,
})
  .refine(isInOrder, orderAdvice)
  .refine(
    ({ decision, actor, agent, from, to, cursor }) =>
      decision === undefined
        ? (actor ?? agent) !== undefined
        : (actor ?? agent ?? from ?? to ?? cursor) === undefined,
    'must have "actor", "agent" or both, or else only "decision"',
  );
export type UndoBody = z.output<typeof undoBody>;

/** A log position in a cursor. */
export function positionIn(part: string | undefined): number {
  if (!/^\d{1,15}$/.test(part ?? '')) throw invalidCursor();
  return Number(part);
}

const caller = {
  actor: text,
  user: text.nullable().describe('The name that the subject last went by.'),
  agent: text.nullable(),
};

export const seenAgentSchema = object({ ...caller, kind: kindSchema, last_at: time.nullable() });
export type SeenAgent = z.output<typeof seenAgentSchema>;

const { data, untrusted, plain, unfit } = recordMembers;
const versionSchema = object({ data, untrusted, plain, unfit });
const callMembers = { id: uuid, operation: text, state: z.enum(callStates) };

export const activitySchema = object({
  decision: uuid,
  index: integer.describe('Of the entry in the log. A held proposal has one for each step.'),
  at: time,
  ...caller,
  kind: kindSchema,
  action: text.nullable(),
  outcome: z.enum(outcomes),
  dry_run: flag.optional(),
  findings: list(findingSchema),
  review: object({ verdict: z.enum(['approve', 'reject', 'expire']), by: text.nullable() }).optional(),
  conversation: uuid.optional(),
  input: jsonObject.optional().describe('While it is kept, if this token may read all that it wrote.'),
  untrusted: originsSchema,
  unset: texts.optional(),
  withheld: texts.optional().describe('The inputs that this token is not shown.'),
  records: list(
    object({
      operation: operationSchema,
      entity: text,
      id: text,
      version: integer,
      before: versionSchema.optional(),
      after: versionSchema.optional(),
      missing: z
        .enum(['not_readable', 'not_kept'])
        .optional()
        .describe('Why a version is left out: this token may not read it, or it is erased or pruned.'),
    }),
  ),
  calls: list(object(callMembers)),
  undoes: uuid.optional().describe('The decision that it took back, or tried to.'),
  undone_by: uuid.optional().describe('The latest undo, if it is undone now.'),
});
export type ActivityItem = z.output<typeof activitySchema>;

export const totalsSchema = object({
  allowed: integer,
  held: integer.describe('Proposals that had to wait. Each counts again once it is allowed or denied.'),
  denied: integer,
  created: integer,
  updated: integer,
  deleted: integer,
  calls: integer,
  money: list(
    object({
      currency: text.nullable(),
      source: text.describe('`<entity>.<field>`, or `<action>.<input>` of an action that made a call.'),
      added: text.describe('New amounts and increases.'),
      removed: text.describe('Deleted amounts and decreases.'),
    }),
  ).describe('One payment can show under several sources, so they are not added up.'),
  uncounted: integer.describe('Allowed decisions that `money` may lack, as not readable or no longer kept.'),
});
export type ActivityTotals = z.output<typeof totalsSchema>;

const past = { decision: uuid, action: text.nullable(), at: time };

export const undoAnswerSchema = object({
  dry_run: flag,
  agents: list(object(caller)).describe('Whom it is about, up to 100. Empty if the names match nobody.'),
  counts: object({
    undone: integer,
    already_undone: integer,
    withdrawn: integer,
    conflicts: integer,
    calls: integer,
  }).describe(`Each list holds the first ${maxListed}.`),
  undone: list(
    object({
      ...past,
      undo: uuid.optional().describe('The decision that took it back.'),
      records: list(
        object({ operation: operationSchema.describe('What the undo does.'), entity: text, id: text }),
      ),
    }),
  ),
  withdrawn: list(object(past)).describe('Proposals that waited for approval, and are now denied.'),
  conflicts: list(
    object({ ...past, rule: text, message: text, entity: text.optional(), id: text.optional() }),
  ).describe('Decisions that are left whole, each with the first record in the way.'),
  calls: list(
    object({
      ...callMembers,
      decision: uuid,
      cancelled: flag.describe('It was still queued, and is not sent.'),
    }),
  ),
  next_cursor: text.nullable(),
});
export type UndoAnswer = z.output<typeof undoAnswerSchema>;
