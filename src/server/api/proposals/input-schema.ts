import type { NumberShape, Part, Shape } from '../../../core/contract/contract.js';
import { JsonNumber } from '../../../core/values/json.js';
import { parseJson } from '../../../core/values/parse.js';
import type { JsonSchema } from '../../../core/values/tool-schema.js';

export type { JsonSchema };

/** A shape as a JSON Schema for callers and models. The pipeline's own validation has the last word. */
export function schemaOfShape(shape: Shape): JsonSchema {
  switch (shape.type) {
    case 'string':
      return {
        type: 'string',
        minLength: shape.minLength || undefined,
        maxLength: shape.maxLength,
        pattern: shape.pattern,
      };
    case 'enum':
      return { type: 'string', enum: shape.values };
    case 'boolean':
      return { type: 'boolean' };
    case 'date':
      return { type: 'string', format: 'date' };
    case 'datetime':
      return { type: 'string', format: 'date-time' };
    case 'reference':
      return { type: 'string', description: `The id of a ${shape.entity}.` };
    case 'list':
      return {
        type: 'array',
        items: schemaOfShape(shape.items),
        minItems: shape.minLength || undefined,
        maxItems: shape.maxLength,
      };
    case 'map':
      return {
        type: 'object',
        additionalProperties: schemaOfShape(shape.items),
        minProperties: shape.minLength || undefined,
        maxProperties: shape.maxLength,
      };
    case 'object':
      if (shape.opaque) return parseJson(shape.opaque.schema) as JsonSchema;
      return {
        ...schemaOfObject([...shape.fields.values()], (part) =>
          described(schemaOfShape(part.shape), part.description),
        ),
        additionalProperties: shape.dropsUnknown === true,
      };
    default:
      return schemaOfNumber(shape);
  }
}

export function schemaOfObject<P extends Part>(
  given: readonly P[],
  schemaOf: (part: P) => JsonSchema,
): JsonSchema {
  const parts = inAuthorsOrder(given);
  return {
    type: 'object',
    properties: Object.fromEntries(parts.map((part) => [part.key ?? part.name, schemaOf(part)])),
    required: parts
      .filter((part) => !part.optional && !('defaultValue' in part))
      .map(({ name, key }) => key ?? name),
    additionalProperties: false,
  };
}

/** A model writes its arguments in the order of the schema, so a reason can come before a choice. */
export function inAuthorsOrder<P extends Part>(parts: readonly P[]): P[] {
  return parts.toSorted((a, b) => (a.position ?? 0) - (b.position ?? 0));
}

function schemaOfNumber({ type, min, max, precision, currency }: NumberShape): JsonSchema {
  const bounds = {
    minimum: min === undefined ? undefined : new JsonNumber(min),
    maximum: max === undefined ? undefined : new JsonNumber(max),
  };
  if (type === 'integer') return { type: 'integer', ...bounds };
  const places = precision === undefined ? '' : `, with at most ${precision} decimal places`;
  return {
    type: ['number', 'string'],
    pattern: '^-?(0|[1-9][0-9]*)([.][0-9]+)?$',
    description: `${currency ? `An amount of ${currency}, as a` : 'A'} number or a plain decimal string${places}.`,
    ...bounds,
  };
}

/** The contract's words come first, then the type's. */
export function described(schema: JsonSchema, ...sentences: (string | undefined)[]): JsonSchema {
  const description = [...sentences, schema.description].filter(Boolean).join(' ');
  return { ...schema, description: description || undefined };
}
