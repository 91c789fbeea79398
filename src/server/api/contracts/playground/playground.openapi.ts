import { applyDecorators } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiParam, ApiResponse } from '@nestjs/swagger';
import { controls } from '../../../../core/analysis/exposure/control.js';
import { effects, outcomes, stages } from '../../../../core/decision/decision.js';
import { files, objectOf } from '../contracts.openapi.js';

const text = { type: 'string' } as const;
const textOrNull = { type: 'string', nullable: true } as const;
const flag = { type: 'boolean' } as const;
const integer = { type: 'integer' } as const;
const values = { type: 'object', additionalProperties: true } as const;
const valuesOrNull = { ...values, nullable: true } as const;

function listOf<Items extends object>(items: Items): { type: 'array'; items: Items } {
  return { type: 'array', items };
}

function oneOf(names: readonly string[]): { type: 'string'; enum: string[] } {
  return { type: 'string', enum: [...names] };
}

const figure = { bound: values, text };
const measure = {
  per_call: objectOf(figure),
  per_anchor: listOf(objectOf({ anchor: text, ...figure })),
  per_window: listOf(objectOf({ window: text, window_ms: integer, ...figure })),
  in_total: objectOf(figure),
};

const exposure = {
  description: 'As `countersign exposure --json` prints it.',
  ...objectOf({
    contract: text,
    actions: listOf(
      objectOf({
        action: text,
        roles: listOf(text),
        needs_person: flag,
        inputs: listOf(objectOf({ name: text, control: oneOf(controls) })),
        writes: objectOf(measure),
        amounts: listOf(objectOf({ field: text, kind: text, ...measure })),
        warnings: listOf(objectOf({ code: text, message: text })),
      }),
    ),
    reads: listOf(objectOf({ entity: text, role: text, when: textOrNull })),
    agent_writable: listOf(objectOf({ target: text, reason: text })),
  }),
};

const decision = objectOf({
  outcome: oneOf(outcomes),
  findings: listOf(
    objectOf({ stage: oneOf(stages), rule: text, field: textOrNull, effect: oneOf(effects), message: text }),
  ),
  awaiting: listOf(objectOf({ rule: text, message: text, approvers: listOf(text) })),
  writes: listOf(
    objectOf({ operation: text, entity: text, id: text, before: valuesOrNull, after: valuesOrNull }),
  ),
  calls: listOf(objectOf({ id: text, operation: text, arguments: values })),
});

const result = objectOf({
  contract: textOrNull,
  diagnostics: listOf(
    objectOf({ file: text, line: integer, column: integer, text, code: text, message: text, hint: text }),
  ),
  exposure,
  actions: listOf(text),
  roles: listOf(objectOf({ name: text, kind: text, actions: listOf(text) })),
  sample: text,
  decision,
  tests: objectOf({
    passed: flag,
    tests: listOf(objectOf({ file: text, name: text, failure: valuesOrNull })),
    unfired: listOf(text),
  }),
});

function ApiBounded(): MethodDecorator {
  return applyDecorators(
    ApiResponse({ status: 422, description: '`too_heavy`: it passed the time or memory bound.' }),
    ApiResponse({ status: 503, description: '`busy`, with `Retry-After`.' }),
  );
}

export function ApiExposure(): MethodDecorator {
  return applyDecorators(
    ApiParam({ name: 'id', description: 'A contract id, or `active`.', schema: text }),
    ApiOkResponse({ description: 'The exposure report.', schema: exposure }),
    ApiResponse({ status: 404, description: '`not_found`' }),
    ApiResponse({ status: 409, description: '`stored_contract`: this release cannot compile it.' }),
    ApiBounded(),
  );
}

export function ApiPlayground(): MethodDecorator {
  const trial = {
    ...text,
    description: 'YAML: one proposal, with `actors`, `given` and `facts` as in a test file.',
  };
  return applyDecorators(
    ApiBody({
      schema: {
        ...objectOf({ files, sample: objectOf({ role: text, action: text }), trial, run_tests: flag }),
        required: ['files'],
        additionalProperties: false,
      },
    }),
    ApiOkResponse({
      description: 'What was found. Nothing is stored, logged or sent.',
      schema: { ...result, required: ['contract', 'diagnostics'] },
    }),
    ApiBounded(),
  );
}
