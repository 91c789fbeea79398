import { z } from 'zod';
import { flag, integer, list, object, only, text, texts, wholeNumber } from '../../../platform/schema.js';

export const attackRequest = only({ seed: wholeNumber(0, 2 ** 32 - 1).default(1) });

const coverage = { rules: texts, states: texts };

export const attackSchema = object({
  passed: flag,
  seed: integer,
  steps: integer,
  agents: texts,
  invariants: list(
    object({
      file: text,
      name: text,
      assert: text,
      broken: object({ steps: integer, test: text.nullable() }).nullable(),
    }),
  ),
  amounts: list(
    object({
      action: text,
      field: text,
      kind: z.enum(['input', 'sent', 'increase', 'decrease']),
      currency: text.optional(),
      floors: list(
        object({
          span: text,
          moved: text,
          ceiling: text,
          ceiling_value: text.nullable(),
          is_above_ceiling: flag,
        }),
      ),
    }),
  ),
  growing: list(
    object({ file: text, loop: texts, grows: list(object({ what: text, by: text })), test: text }),
  ),
  reached: object({ actions: texts, ...coverage }),
  never: object({ actions: list(object({ action: text, stopped_by: texts })), ...coverage }),
}).describe('As `countersign attack --json` prints it.');
