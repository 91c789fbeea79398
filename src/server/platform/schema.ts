import assert from 'node:assert';
import { z } from 'zod';
import { asId } from '../../core/values/decimal.js';
import { isJsonObject, JsonNumber, type Json, type JsonObject } from '../../core/values/json.js';
import type { ErrorCode } from './errors/codes.js';
import { ServiceError } from './errors/service-error.js';

// The parts that the API's schemas are made of. A schema checks a request, types it, and describes it in OpenAPI.

export const text = z.string();
export const flag = z.boolean();
export const integer = z.int();
export const uuid = text.meta({ format: 'uuid' });
export const time = text.meta({ format: 'date-time' });
export const texts = list(text);
/** It is passed on as it is, with its exact numbers. */
export const jsonObject = z
  .custom<JsonObject>((value) => isJsonObject(value as Json), 'must be an object')
  .meta({ type: 'object', additionalProperties: true });
/** An object of an answer whose members are not described. */
export const anyObject = z.custom<object>().meta({ type: 'object', additionalProperties: true });

/** A record's id in a body, where a number stands for its digits. */
export const recordId = z.preprocess(asId, text).describe('A number is taken as its digits.');

/** Text that PostgreSQL can store. */
export const storableText = text.refine(
  (value) => value.isWellFormed() && !value.includes('\0'),
  'must be Unicode text without NUL',
);

export function list<Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> {
  return z.array(item).readonly();
}

/** A list that is refused without a look at the items past its bound. */
export function boundedList<Item extends z.ZodType>(
  item: Item,
  least: number,
  most: number,
): z.ZodType<z.output<Item>[]> {
  const items = z.array(item).min(least).max(most);
  return z.preprocess((value) => (Array.isArray(value) ? value.slice(0, most + 1) : value), items);
}

/** An object of an answer. Later releases may add members. */
export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodReadonly<z.ZodObject<Shape>> {
  return z.object(shape).readonly();
}

/** A query, or an object in a body. Unknown keys are refused, since a misspelt one would silently get its default. */
export function only<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape).join(', ');
  const error = ({ code }: { code: string }): string =>
    code === 'unrecognized_keys' ? (keys ? `takes only: ${keys}` : 'must be empty') : 'must be an object';
  // To zod, an exact number would be an object with the member `text`.
  return z.preprocess(
    (value) => (value instanceof JsonNumber ? null : value),
    z.strictObject(shape, { error }),
  );
}

/** A whole number in a body. */
export function wholeNumber(least: number, most: number): z.ZodType<number> {
  return z.preprocess(
    (value) => (value instanceof JsonNumber ? Number(value.text) : value),
    between(least, most),
  );
}

/** A whole number in a query, in digits only. */
export function digits(least: number, most: number): z.ZodType<number> {
  const toNumber = (value: unknown): unknown =>
    typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  return z.preprocess(toNumber, between(least, most));
}

function between(least: number, most: number): z.ZodInt {
  const error = `must be a whole number from ${least} to ${most}`;
  return z.int(error).min(least, error).max(most, error);
}

/** A refinement may name a code of its own, as `params: { code }`. */
export function parseBody<Schema extends z.ZodType>(
  schema: Schema,
  body: unknown,
  code: ErrorCode = 'invalid_body',
): z.output<Schema> {
  return parse(schema, body, 'The body', code);
}

export function parseQuery<Schema extends z.ZodType>(schema: Schema, query: object): z.output<Schema> {
  if (Object.values(query).some(Array.isArray))
    throw new ServiceError('invalid_query', 'Give each query parameter only once.');
  // Without a prototype, a parameter named `constructor` is absent unless it is given.
  return parse(schema, Object.assign(Object.create(null), query), 'The query', 'invalid_query');
}

/** The message names the place by the schema's own keys, and quotes nothing of the request. */
function parse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  whole: string,
  code: ErrorCode,
): z.output<Schema> {
  const { data, error } = schema.safeParse(value, { error: advice, jitless: true });
  if (!error) return data;
  const issue = causeAmong(error.issues);
  const place = issue.path.length > 0 ? `"${z.core.toDotPath(issue.path)}"` : whole;
  const ownCode = issue.code === 'custom' ? (issue.params?.code as ErrorCode | undefined) : undefined;
  throw new ServiceError(ownCode ?? code, `${place} ${issue.message}.`);
}

/** A misspelt key is the likely cause of any other issue. Of a union's forms, one that knows every key was meant. */
function causeAmong(issues: readonly z.core.$ZodIssue[]): z.core.$ZodIssue {
  const isMisspelt = ({ code, path }: z.core.$ZodIssue): boolean =>
    code === 'unrecognized_keys' && path.length === 0;
  const issue = issues.find(isMisspelt) ?? issues[0];
  assert(issue, 'A failed parse has an issue.');
  if (issue.code !== 'invalid_union' || issue.path.length > 0) return issue;
  return causeAmong(issue.errors.find((form) => !form.some(isMisspelt)) ?? issue.errors.flat());
}

const typeNames: Record<string, string> = { string: 'a string', boolean: 'true or false', array: 'a list' };

function advice(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined
        ? 'is required'
        : `must be ${typeNames[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be one of: ${issue.values.join(', ')}`;
    case 'too_small':
      return `must have a length of at least ${issue.minimum}`;
    case 'too_big':
      return `must have a length of at most ${issue.maximum}`;
    default:
      return 'does not have the form that /openapi.json describes';
  }
}
