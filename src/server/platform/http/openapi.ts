import type { ZodType } from 'zod';
import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { version } from '../version.js';
import { integer, object, text } from '../schema.js';
import { problemMediaType } from './problem.js';
import { toOpenApi } from './route.js';

const methods = ['get', 'put', 'post', 'delete', 'patch'] as const;

const problemSchema = object({
  type: text,
  title: text,
  status: integer,
  code: text.describe('Stable: match on this.'),
  detail: text.describe('What to correct. The wording may change.'),
}).describe('An error that is not a decision (RFC 9457).');

const problemResponse = {
  description: 'An error that is not a decision.',
  content: { [problemMediaType]: { schema: { $ref: '#/components/schemas/Problem' } } },
};

/** Describes the routes by their decorators, and adds what they all share. */
export function createOpenApi(app: INestApplication): OpenAPIObject {
  const document = SwaggerModule.createDocument(
    app,
    new DocumentBuilder()
      .setTitle('Countersign')
      .setDescription(
        'Decides the proposals of AI agents by a contract, and makes the writes that it allows.',
      )
      .setVersion(version)
      .setLicense('Apache-2.0', 'https://www.apache.org/licenses/LICENSE-2.0')
      .addBearerAuth()
      .build(),
    {
      standardSchemaConverter: (schema, { schemaType }) => ({
        schema: toOpenApi(schema as ZodType, schemaType),
      }),
    },
  );
  document.components = {
    ...document.components,
    schemas: { ...document.components?.schemas, Problem: toOpenApi(problemSchema, 'output') },
  };
  for (const [path, item] of Object.entries(document.paths)) {
    for (const operation of methods.flatMap((method) => item[method] ?? [])) {
      operation.security = path.startsWith('/v1/') || path === '/mcp' ? [{ bearer: [] }] : [];
      operation.responses.default = problemResponse;
    }
  }
  return document;
}
