import type { z } from 'zod';
import type { ErasureTarget } from '../../../core/decision/decision.js';
import { isRecordId } from '../../../core/decision/state/term.js';
import { phraseOf } from '../../../store/erasure/phrases.js';
import {
  boundedList,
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

const maxTexts = 100;

const soughtText = name.refine(
  (text) => phraseOf(text) !== undefined,
  'cannot be sought: it is a date, a decimal, or has under 4 letters or 7 digits',
);

export const erasureBody = only({
  entity: name.nullish(),
  id: recordId.refine(isRecordId, 'is no id that a record can have').nullish(),
  keep_row: flag
    .nullish()
    .describe("Leave the row of an application's table, and erase only Countersign's copies."),
  lift_blocks: flag.nullish().describe('Erase it even if a rule holds agents back only while it exists.'),
  texts: boundedList(soughtText, 0, maxTexts)
    .nullish()
    .describe("Also erase whatever holds one of these as whole words, such as the person's name."),
  user: name.nullish().describe('A subject or a user name. Not beside the above.'),
  dry_run: flag.nullish().describe('Only count what would go.'),
})
  .refine(
    ({ entity, id, keep_row, lift_blocks, texts, user }) =>
      user ? !entity && !id && !keep_row && !lift_blocks && !texts : entity && id,
    'must have "entity" and "id", or else "user"',
  )
  .transform(({ entity, id, keep_row, lift_blocks, texts, user, dry_run }): AskedErasure => ({
    target:
      entity && id
        ? { entity, id, keepRow: keep_row ?? false, liftBlocks: lift_blocks ?? false, texts: texts ?? [] }
        : { user: user ?? '' },
    dryRun: dry_run ?? false,
  }));

export interface AskedErasure {
  readonly target: ErasureTarget;
  readonly dryRun: boolean;
}

const copies = {
  requests: integer,
  held: integer.describe('Held proposals. Those that are erased are denied.'),
  conversations: integer.describe('Those that are erased end.'),
  calls: integer,
  reasons: integer.describe('For rejections.'),
};

export const erasureSchema = object({
  id: uuid.describe('Of its decision.'),
  at: time,
  dry_run: flag,
  erased: object({
    records: integer.describe('1 if the record still existed, and has been deleted.'),
    versions: integer,
    ...copies,
  }),
  mentions: object(copies).describe(
    "What stays although it holds a text of the record, since that may be anybody's. Name it in `texts` to erase these too.",
  ),
  open_calls: list(uuid).describe(
    'Calls that have not ended. Their arguments and results go when they have.',
  ),
});
export type Erasure = z.output<typeof erasureSchema>;
