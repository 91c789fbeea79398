import type { z } from 'zod';
import {
  anyObject,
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
import { operationSchema, recordMembers } from '../common.schemas.js';
import type { JsonSchema } from '../proposals/input-schema.js';

export const recordSchema = object(recordMembers);

export const queryBody = only({ input: jsonObject.nullish().meta({ example: { origin: 'JFK' } }) }).default(
  {},
);
export type QueryBody = z.output<typeof queryBody>;

export const queryAnswerSchema = object({
  items: list(recordSchema).describe("The `data` of each holds the query's `fields`, by path."),
  has_more: flag.describe("More records match than the query's `limit`."),
});

export const offeredQuerySchema = object({
  query: text,
  description: text,
  entity: text,
  fields: texts,
  input_schema: anyObject as z.ZodType<JsonSchema>,
  tool: text.nullable().describe('Its name as a tool for a model. Null if the contract hides it.'),
});
export type OfferedQuery = z.output<typeof offeredQuerySchema>;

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
  undo: flag.optional().describe('An undo made it. A create then brings back a record, and is no new work.'),
  erased: flag
    .optional()
    .describe('The record was erased: remove every copy of it. It is a delete with no data.'),
  ...recordMembers,
});
export type Change = z.output<typeof changeSchema>;
