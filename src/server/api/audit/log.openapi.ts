import { applyDecorators } from '@nestjs/common';
import { ApiNotFoundResponse, ApiOkResponse, ApiParam, ApiQuery } from '@nestjs/swagger';

export const defaultLeaves = 1000;
export const maxLeaves = 10_000;

const count = { type: 'integer', minimum: 0 };
const text = { type: 'string' };
const proof = {
  type: 'array',
  items: { type: 'string', format: 'byte' },
  description: 'RFC 6962 hashes, from the leaf up.',
};

export function ApiCount(name: string, description: string, required = false): MethodDecorator {
  return ApiQuery({ name, description, required, schema: count });
}

export function ApiText(description: string): MethodDecorator {
  return ApiOkResponse({ description, content: { 'text/plain': { schema: text } } });
}

export function ApiVerifierKeys(): MethodDecorator {
  const schema = objectOf({ items: { type: 'array', items: objectOf({ version: count, key: text }) } });
  return ApiOkResponse({ description: 'Verifier keys, newest first.', schema });
}

export function ApiProof(first: string, second: string): MethodDecorator {
  return ApiOkResponse({
    description: 'The proof.',
    schema: objectOf({ [first]: count, [second]: count, proof }),
  });
}

export function ApiReceipt(): MethodDecorator {
  const entries = { type: 'array', items: objectOf({ index: count, leaf: text, proof }) };
  return applyDecorators(
    ApiParam({ name: 'id', schema: { type: 'string', format: 'uuid' } }),
    ApiOkResponse({
      description: "The decision's entries, oldest first, each with its proof against the checkpoint.",
      schema: objectOf({ checkpoint: text, entries }),
    }),
    ApiNotFoundResponse({ description: '`not_found`: there is no such decision.' }),
  );
}

function objectOf(properties: Record<string, object>): {
  type: string;
  required: string[];
  properties: Record<string, object>;
} {
  return { type: 'object', required: Object.keys(properties), properties };
}
