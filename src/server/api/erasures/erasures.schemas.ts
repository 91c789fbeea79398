import type { z } from 'zod';
import type { ErasureTarget } from '../../../core/decision/decision.js';
import { isRecordId } from '../../../core/decision/state/term.js';
import {
  flag,
  integer,
  list,
  object,
  only,
  recordId,
  storableText,
  time,
  uuid,
} from '../../platform/schema.js';

/** As many as a name in a token may have. */
const maxNameCharacters = 256;

const name = storableText.refine(
  ({ length }) => length > 0 && length <= maxNameCharacters,
  `must have 1 to ${maxNameCharacters} characters`,
);

export const erasureBody = only({
  entity: name.nullish(),
  id: recordId.refine(isRecordId, 'is no id that a record can have').nullish(),
  keep_row: flag
    .nullish()
    .describe("Leave the row of an application's table, and erase only Countersign's copies."),
  user: name.nullish().describe('A subject or a user name. Not beside the others.'),
})
  .refine(
    ({ entity, id, keep_row, user }) => (user ? !entity && !id && !keep_row : entity && id),
    'must have "entity" and "id", or else "user"',
  )
  .transform(({ entity, id, keep_row, user }): ErasureTarget =>
    entity && id ? { entity, id, keepRow: keep_row ?? false } : { user: user ?? '' },
  );

export const erasureSchema = object({
  id: uuid.describe('Of its decision.'),
  at: time,
  erased: object({
    records: integer.describe('1 if the record still existed, and has been deleted.'),
    versions: integer,
    requests: integer,
    held: integer.describe('Held proposals, which are now denied.'),
    conversations: integer.describe('They have ended.'),
    calls: integer,
    reasons: integer.describe('For rejections.'),
  }),
  open_calls: list(uuid).describe(
    'Calls that have not ended. Their arguments and results go when they have.',
  ),
});
export type Erasure = z.output<typeof erasureSchema>;
