import type { z } from 'zod';
import { flag, object, only, storableText, text, time, uuid } from '../../platform/schema.js';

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
  actor: name.describe('The subject that the agents act for.'),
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

export const freezeSchema = object({
  id: text,
  actor: text.nullable().describe('Null means any.'),
  agent: text.nullable().describe('Null means any.'),
  at: time,
  decision: uuid,
  rule: text.nullable().describe('The limit that froze it.'),
  by: text.nullable().describe('Or else, who did.'),
});
export type ListedFreeze = z.output<typeof freezeSchema>;
