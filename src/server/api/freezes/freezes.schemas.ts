import type { z } from 'zod';
import { decisionSchema } from '../proposals/proposals.schemas.js';
import { flag, list, object, only, storableText, text, time, uuid } from '../../platform/schema.js';

/** As many as a name in a token may have. */
const maxNameCharacters = 256;

const name = storableText
  .refine(
    ({ length }) => length > 0 && length <= maxNameCharacters,
    `must have 1 to ${maxNameCharacters} characters`,
  )
  .nullish();

/** Every agent is meant only if the body says so: an empty or misspelt one must not stop them all. */
export const freezeBody = only({
  actor: name.describe("Whom the agents act for: a token's subject, or the user's name that it goes by."),
  agent: name,
  all: flag
    .nullish()
    .describe("Every agent; from the home tenant, every tenant's. Not beside `actor` or `agent`."),
})
  .refine(
    ({ actor, agent, all }) => Boolean(actor ?? agent) !== Boolean(all),
    'must have "actor", "agent" or both, or else be { "all": true }',
  )
  .transform(({ actor = null, agent = null }) => ({ actor, agent }));

export const maxMatches = 100;

export const freezingSchema = object({
  ...decisionSchema.unwrap().shape,
  matches: list(object({ actor: text, user: text.nullable(), agent: text.nullable() }))
    .optional()
    .describe(
      `Unless it is of all agents: up to ${maxMatches} of those seen so far that it stops. If there are none, a name may be mistyped.`,
    ),
});
export type Freezing = z.output<typeof freezingSchema>;

export const freezeSchema = object({
  id: text,
  actor: text.nullable().describe('Null means any.'),
  user: text.optional().describe('The name that `actor` goes by, if that is known.'),
  agent: text.nullable().describe('Null means any.'),
  at: time,
  decision: uuid,
  rule: text.nullable().describe('The limit that froze it.'),
  by: text.nullable().describe('Or else, who did.'),
});
export type ListedFreeze = z.output<typeof freezeSchema>;
