import { z } from 'zod';
import { anyObject, flag, integer, list, object, only, text, texts } from '../../../platform/schema.js';
import { awaitingSchema, findingSchema, originsSchema } from '../../common.schemas.js';
import { controls } from '../../../../core/analysis/exposure/control.js';
import { outcomes } from '../../../../core/decision/decision.js';
import { diagnosticMembers, filesSchema } from '../contracts.schemas.js';
import { attackRequest, attackSchema } from './attack.schemas.js';

export const maxTrialBytes = 256 * 1024;

export const playgroundBody = only({
  files: filesSchema,
  sample: only({ role: text, action: text })
    .optional()
    .describe('Asks for a trial that this role could run.'),
  trial: text
    .refine(
      (trial) => Buffer.byteLength(trial) <= maxTrialBytes,
      `must be YAML text of at most ${maxTrialBytes} bytes`,
    )
    .optional()
    .describe('YAML: one proposal, with `actors`, `given` and `facts` as in a test file.'),
  run_tests: flag.default(false),
  attack: attackRequest.optional().describe("Asks for a short search from the test files' records."),
}).transform(({ run_tests: runTests, ...request }) => ({ ...request, runTests }));
export type PlaygroundRequest = z.output<typeof playgroundBody>;

const figure = { bound: anyObject, text };
const measure = {
  per_call: object(figure),
  per_anchor: list(object({ anchor: text, ...figure })),
  per_window: list(object({ window: text, window_ms: integer, ...figure })),
  per_day: object(figure),
  in_total: object(figure),
};

export const exposureSchema = object({
  contract: text,
  summary: object({
    moves: list(
      object({
        unit: text,
        currency: text.nullable(),
        per_day: object(figure),
        rest_per_day: object(figure).optional(),
        in_total: object(figure),
        amounts: list(object({ action: text, field: text, kind: text })),
      }),
    ),
    unbounded: list(object({ kind: z.enum(['amount', 'calls', 'read']), actions: texts, message: text })),
    warnings: list(
      object({ code: text, severity: z.enum(['high', 'medium', 'low']), message: text, actions: texts }),
    ),
  }),
  actions: list(
    object({
      action: text,
      roles: texts,
      needs_person: flag,
      inputs: list(object({ name: text, control: z.enum(controls) })),
      writes: object(measure),
      amounts: list(object({ field: text, kind: text, ...measure })),
      warnings: list(object({ code: text, message: text })),
    }),
  ),
  reads: list(object({ entity: text, role: text, when: text.nullable() })),
  queries: list(
    object({ query: text, roles: list(text), entity: text, fields: list(text), limit: z.int() }),
  ).optional(),
  agent_writable: list(
    object({
      target: text,
      reason: text,
      actions: texts.optional(),
      direction: z.enum(['up', 'down']).optional(),
    }),
  ),
}).describe('As `countersign exposure --json` prints it.');

const values = anyObject.nullable();

export const playgroundAnswerSchema = object({
  contract: text.nullable(),
  diagnostics: list(object({ ...diagnosticMembers, text })),
  exposure: exposureSchema.optional(),
  actions: texts.optional(),
  roles: list(object({ name: text, kind: text, actions: texts })).optional(),
  sample: text.optional(),
  decision: object({
    outcome: z.enum(outcomes),
    findings: list(findingSchema),
    awaiting: awaitingSchema,
    returns: anyObject.optional(),
    untrusted: originsSchema,
    withheld: texts.optional(),
    writes: list(object({ operation: text, entity: text, id: text, before: values, after: values })),
    calls: list(object({ id: text, operation: text, arguments: anyObject })),
  }).optional(),
  tests: object({
    passed: flag,
    tests: list(object({ file: text, name: text, failure: values })),
    unfired: texts,
  }).optional(),
  attack: attackSchema.optional(),
});
