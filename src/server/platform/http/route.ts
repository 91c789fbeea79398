import { applyDecorators, Body, HttpCode, Query } from '@nestjs/common';
import { ApiBody, ApiOperation, ApiResponse, type ApiResponseSchemaHost } from '@nestjs/swagger';
import { z } from 'zod';
import type { ErrorCode } from '../errors/codes.js';
import { parseBody, parseQuery } from '../schema.js';

type OpenApiSchema = ApiResponseSchemaHost['schema'];

interface RouteSpec<Answer> {
  /** OpenAPI's `operationId`. */
  readonly id?: string;
  readonly summary: string;
  readonly description?: string;
  /** Describes a body that the handler reads itself. Most routes take `@ValidBody` instead. */
  readonly body?: z.ZodType;
  /** Of the usual answer. Default: 200. */
  readonly status?: number;
  /** What the usual answer means, then its JSON schema or else its media types. */
  readonly answer: readonly [string, z.ZodType<Answer> | readonly string[]];
  /** By status: when it is given, with the schema of one that is not a problem document. */
  readonly others?: Readonly<Record<string, string | readonly [string, z.ZodType]>>;
}

/** A handler that sends its answer itself resolves to nothing. */
type Handler<Answer> = (...args: never[]) => Answer | Promise<Answer> | Promise<void>;

/** Describes a route in OpenAPI. A handler whose result does not fit the answer's schema does not compile. */
export function Route<Answer>(
  spec: RouteSpec<Answer>,
): <Method extends Handler<Answer>>(
  target: object,
  key: string,
  method: TypedPropertyDescriptor<Method>,
) => void {
  const { id, summary, description, body, status = 200, answer, others = {} } = spec;
  return applyDecorators(
    HttpCode(status),
    ApiOperation({ summary, ...(id && { operationId: id }), ...(description && { description }) }),
    ...(body
      ? [ApiBody({ schema: toOpenApi(body, 'input'), required: !body.safeParse(undefined).success })]
      : []),
    ...Object.entries<string | RouteSpec<unknown>['answer']>({ [status]: answer, ...others }).map(
      ([each, given]) => {
        const [meaning, form] = typeof given === 'string' ? [given] : given;
        return ApiResponse({
          status: each as `4XX`,
          description: meaning,
          ...(form && { content: contentOf(form) }),
        });
      },
    ),
  );
}

/** The body as the schema gives it. One that does not fit is refused with `code`. */
export function ValidBody(schema: z.ZodType, code?: ErrorCode): ParameterDecorator {
  return Body({ schema, pipes: [{ transform: (body: unknown) => parseBody(schema, body, code) }] });
}

export function ValidQuery(schema: z.ZodType): ParameterDecorator {
  return Query({ schema, pipes: [{ transform: (query: object) => parseQuery(schema, query) }] });
}

export function toOpenApi(schema: z.ZodType, io: 'input' | 'output'): OpenApiSchema {
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    io,
    // A custom schema gives its type as metadata.
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema }) => {
      delete jsonSchema.readOnly;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (io === 'output' && jsonSchema.additionalProperties === false)
        delete jsonSchema.additionalProperties;
      // zod leaves out the default of a value that is converted, such as a number in a query.
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
    },
  }) as OpenApiSchema;
}

function contentOf(form: z.ZodType | readonly string[]): Record<string, { schema: OpenApiSchema }> {
  if (form instanceof z.ZodType) return { 'application/json': { schema: toOpenApi(form, 'output') } };
  return Object.fromEntries(form.map((mediaType) => [mediaType, { schema: { type: 'string' } }]));
}
