import type { z } from 'zod';
import { object, only, storableText, text, time, uuid } from '../../platform/schema.js';
import { paging } from '../../platform/page.js';
import { operationSchema, recordMembers } from '../common.schemas.js';

export const recordSchema = object(recordMembers);

export const changesQuery = only({
  ...paging,
  entity: storableText.optional().describe('Only the changes of this entity.'),
});
export type ChangesQuery = z.output<typeof changesQuery>;

export const changeSchema = object({
  cursor: text.describe('Send it as `cursor` to resume after this change.'),
  decision: uuid,
  at: time,
  operation: operationSchema,
  ...recordMembers,
});
export type Change = z.output<typeof changeSchema>;
