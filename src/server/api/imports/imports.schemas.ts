import { z } from 'zod';
import {
  anyObject,
  boundedList,
  flag,
  jsonObject,
  list,
  object,
  only,
  recordId,
  text,
  texts,
  uuid,
} from '../../platform/schema.js';
import { findingSchema } from '../common.schemas.js';
import { isUuid } from '../../../store/writer/new-id.js';

export const maxRowsPerRequest = 500;

const rowSchema = only({
  id: recordId,
  input: jsonObject.default({}),
  unset: texts.default([]).describe('Optional fields to clear.'),
  if_new: flag.optional().describe('Leave the record unchanged if it exists or has been deleted.'),
});

export const importBody = only({
  rows: boundedList(rowSchema, 0, maxRowsPerRequest),
  dry_run: flag
    .default(false)
    .describe('Write nothing, and log only refusals. Each row is judged as if those before it were written.'),
  more: flag.default(false).describe('In a dry run: another request goes on with it, within 10 minutes.'),
  rehearsal: uuid
    .refine(isUuid, 'must be the one from the last answer')
    .toLowerCase()
    .optional()
    .describe('Goes on with the dry run that answered with this.'),
  overwrite: flag.default(false).describe('The rows win over whatever has changed since the last import.'),
}).refine(
  ({ dry_run, more, rehearsal }) => dry_run || (!more && rehearsal === undefined),
  'may have "more" and "rehearsal" only in a dry run',
);
export type ImportBody = z.output<typeof importBody>;

const rowResultSchema = object({
  result: z.enum(['created', 'updated', 'unchanged', 'refused']),
  decision: uuid.optional().describe('If it was logged.'),
  findings: list(findingSchema).optional().describe('Why it was refused.'),
  kept: texts.optional().describe('Fields that stay as something else changed them. `id`: it stays deleted.'),
});
export type RowResult = z.output<typeof rowResultSchema>;

export const importAnswerSchema = object({
  results: list(rowResultSchema),
  rehearsal: uuid.optional().describe('If the request had `more`.'),
});
export type ImportAnswer = z.output<typeof importAnswerSchema>;

export const layoutSchema = object({
  entity: text,
  fields: list(
    object({ name: text, shape: anyObject, optional: flag, bound: flag, defaulted: flag, sensitive: flag }),
  ),
});
export type PresentedLayout = z.output<typeof layoutSchema>;
