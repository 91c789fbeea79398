import { Ajv, type ErrorObject, type SchemaObject, type ValidateFunction } from 'ajv';
import { RE2JS } from 're2js';
import type { NumberShape, Shape } from './contract.js';
import { maxFractionDigits, maxIntegerDigits, numberIn, placesOf } from '../values/decimal.js';
import { isDate, parseInstant } from '../values/instant.js';
import { compareNumbers } from '../expression/compare.js';
import type { Json } from '../values/json.js';

export type ScalarShape = Exclude<Shape, { readonly type: 'list' | 'map' | 'object' }>;

/** One way in which a value does not fit its shape. */
export interface Misfit {
  readonly rule: string;
  /** Completes "The field …". */
  readonly advice: string;
  /** The value is still of its type and of bounded size, so rules can be evaluated on it. */
  readonly usable?: true;
}

const minInteger = '-9223372036854775808';
const maxInteger = '9223372036854775807';

// Each keyword's schema is the shape, and its test also words the misfit.
const keywords: Record<string, (shape: never, json: unknown) => Misfit | undefined> = {
  exactNumber: numberMisfit,
  text: textMisfit,
  linearPattern: patternMisfit,
  calendar: calendarMisfit,
};

/** Made on first use, since checking a contract seldom needs it. */
let ajv: Ajv | undefined;

function createAjv(): Ajv {
  return new Ajv({
    allErrors: true,
    messages: false,
    verbose: true,
    meta: false,
    validateSchema: false,
    keywords: Object.entries(keywords).map(([keyword, misfitOf]) => ({
      keyword,
      errors: false,
      validate: (shape: unknown, json: unknown) => !misfitOf(shape as never, json),
    })),
  });
}

const validatorsByShape = new WeakMap<Shape, ValidateFunction>();
const validatorsBySchema = new Map<string, ValidateFunction>();

export function misfitsOf(shape: ScalarShape, json: Json): Misfit[] {
  const validate = validatorsByShape.get(shape) ?? compileValidator(shape);
  return validate(json) ? [] : (validate.errors ?? []).map(explain);
}

// Most fields of a large contract share a few shapes, and compiling takes a millisecond.
function compileValidator(shape: ScalarShape): ValidateFunction {
  const schema = schemaOf(shape);
  const text = JSON.stringify(schema);
  const validate = validatorsBySchema.get(text) ?? (ajv ??= createAjv()).compile(schema);
  validatorsBySchema.set(text, validate);
  validatorsByShape.set(shape, validate);
  return validate;
}

function schemaOf(shape: ScalarShape): SchemaObject {
  switch (shape.type) {
    case 'string': {
      const { minLength, maxLength, pattern } = shape;
      return { type: 'string', text: true, minLength, maxLength, ...(pattern && { linearPattern: shape }) };
    }
    case 'reference':
      return { type: 'string', text: true };
    case 'enum':
      return { enum: shape.values };
    case 'boolean':
      return { type: 'boolean' };
    case 'date':
    case 'datetime':
      return { calendar: shape.type };
    default:
      return { exactNumber: shape };
  }
}

function explain({ keyword, schema, data }: ErrorObject): Misfit {
  switch (keyword) {
    case 'type':
      return { rule: 'type', advice: schema === 'boolean' ? 'must be true or false' : 'must be a string' };
    case 'enum':
      return { rule: 'enum', advice: `must be one of: ${(schema as string[]).join(', ')}` };
    case 'minLength':
      return { rule: 'min_length', advice: `must have at least ${String(schema)} characters`, usable: true };
    case 'maxLength':
      return { rule: 'max_length', advice: `must have at most ${String(schema)} characters` };
    default:
      return keywords[keyword]?.(schema as never, data) ?? { rule: 'type', advice: 'does not fit its type' };
  }
}

function numberMisfit({ type, min, max, precision }: NumberShape, json: unknown): Misfit | undefined {
  const number = numberIn(json);
  if (type === 'integer' && !(number && isInteger(number))) {
    return { rule: 'type', advice: 'must be a whole number that fits in 64 bits' };
  }
  if (!number || isTooLarge(number)) {
    const digits = `at most ${maxIntegerDigits} digits before the point`;
    return { rule: 'type', advice: `must be a plain number, with no symbol or separator and ${digits}` };
  }
  const places = precision ?? maxFractionDigits;
  if (placesOf(number) > places) {
    const misfit = { rule: 'precision', advice: `must have at most ${places} decimal places` };
    return placesOf(number) > maxFractionDigits ? misfit : { ...misfit, usable: true };
  }
  if (min !== undefined && compareNumbers(number, min) < 0)
    return { rule: 'min', advice: `must be at least ${min}`, usable: true };
  if (max !== undefined && compareNumbers(number, max) > 0)
    return { rule: 'max', advice: `must be at most ${max}`, usable: true };
  return undefined;
}

function isInteger(number: string): boolean {
  return (
    placesOf(number) === 0 &&
    compareNumbers(number, minInteger) >= 0 &&
    compareNumbers(number, maxInteger) <= 0
  );
}

function isTooLarge(number: string): boolean {
  return number.length > maxIntegerDigits && (/\d+/.exec(number)?.[0].length ?? 0) > maxIntegerDigits;
}

// PostgreSQL can store neither.
function textMisfit(_: true, json: unknown): Misfit | undefined {
  if (typeof json !== 'string' || (json.isWellFormed() && !json.includes('\0'))) return undefined;
  return { rule: 'type', advice: 'must be text with no NUL character or unpaired surrogate' };
}

const patterns = new Map<string, RE2JS>();

function patternMisfit(
  { pattern, maxLength }: { pattern: string; maxLength: number },
  json: unknown,
): Misfit | undefined {
  // Past two UTF-16 units a character, the length has failed already.
  if (typeof json !== 'string' || json.length > 2 * maxLength) return undefined;
  const compiled = patterns.get(pattern) ?? RE2JS.compile(pattern);
  patterns.set(pattern, compiled);
  return compiled.test(json) ? undefined : { rule: 'pattern', advice: `must match ${pattern}`, usable: true };
}

function calendarMisfit(type: 'date' | 'datetime', json: unknown): Misfit | undefined {
  if (typeof json === 'string' && (type === 'date' ? isDate(json) : parseInstant(json))) return undefined;
  const form = type === 'date' ? 'a date, as YYYY-MM-DD' : 'a time with its offset, as YYYY-MM-DDThh:mm:ssZ';
  return { rule: 'type', advice: `must be ${form}` };
}
