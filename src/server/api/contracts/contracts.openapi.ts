import { applyDecorators } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiParam, ApiQuery, ApiResponse } from '@nestjs/swagger';
import { defaultPageItems, maxPageItems } from '../../platform/page.js';

const text = { type: 'string' } as const;
const textOrNull = { type: 'string', nullable: true } as const;
const flag = { type: 'boolean' } as const;
const names = { type: 'array', items: text } as const;
export const files = { type: 'array', items: objectOf({ path: text, text }) } as const;

export function objectOf<Properties extends object>(
  properties: Properties,
): { type: 'object'; required: string[]; properties: Properties } {
  return { type: 'object', required: Object.keys(properties), properties };
}

export function ApiContractHistory(): MethodDecorator {
  const item = objectOf({
    id: text,
    previous: textOrNull,
    at: { type: 'string', format: 'date-time' },
    actor: textOrNull,
    how: { type: 'string', enum: ['start', 'watch', 'force', 'publish'] },
    position: { type: 'integer' },
    restarted: names,
  });
  return applyDecorators(
    ApiQuery({
      name: 'limit',
      required: false,
      schema: { type: 'integer', minimum: 1, maximum: maxPageItems, default: defaultPageItems },
    }),
    ApiQuery({ name: 'cursor', required: false, schema: text }),
    ApiOkResponse({
      description: 'Activations, newest first.',
      schema: objectOf({ items: { type: 'array', items: item }, next_cursor: textOrNull }),
    }),
  );
}

export function ApiContractVersion(): MethodDecorator {
  const suspension = objectOf({
    code: text,
    message: text,
    hint: text,
    file: text,
    line: { type: 'integer' },
    column: { type: 'integer' },
    actions: { type: 'array', items: text },
    agents_only: flag,
  });
  return applyDecorators(
    ApiParam({ name: 'id', description: 'A contract id, or `active`.', schema: text }),
    ApiOkResponse({
      description:
        'The version and its files. `suspensions` are errors in the active one, and what each denies.',
      schema: objectOf({ id: text, active: flag, files, suspensions: { type: 'array', items: suspension } }),
    }),
    ApiResponse({ status: 404, description: '`not_found`' }),
  );
}

export function ApiPublish(): MethodDecorator {
  return applyDecorators(
    ApiBody({
      schema: {
        ...objectOf({ files, replaces: text, dry_run: flag, restart: names }),
        required: ['files'],
        additionalProperties: false,
      },
    }),
    ApiOkResponse({
      description: 'The contract is active on every replica, or in a dry run, would be.',
      schema: {
        ...objectOf({
          id: text,
          previous: textOrNull,
          changed: flag,
          dry_run: flag,
          restarted: { type: 'array', items: objectOf({ name: text, reason: text }) },
        }),
        required: ['id', 'previous', 'changed', 'dry_run'],
      },
    }),
    ApiResponse({
      status: 409,
      description:
        '`records_do_not_fit`, with `examples`; `history_would_restart`, with `restarts`; or `contract_changed`.',
    }),
    ApiResponse({ status: 422, description: '`invalid_contract`, with `diagnostics`.' }),
  );
}
