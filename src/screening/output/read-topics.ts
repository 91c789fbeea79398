import { readFile } from 'node:fs/promises';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { CountersignError } from '../../core/error.js';
import { searchFormOf, type Topic } from './topics.js';

const defaultSimilarity = 0.5;

const texts = { type: 'array', minItems: 1, items: { type: 'string', pattern: '[\\p{L}\\p{N}]' } };
const schema = {
  type: 'object',
  additionalProperties: {
    type: 'object',
    properties: {
      phrases: texts,
      examples: texts,
      similarity: { type: 'number', exclusiveMinimum: 0, maximum: 1 },
    },
    additionalProperties: false,
    anyOf: [{ required: ['phrases'] }, { required: ['examples'] }],
  },
};

export async function readTopics(path: string): Promise<Topic[]> {
  try {
    const file: unknown = parse(await readFile(path, 'utf8'));
    const ajv = new Ajv();
    if (!ajv.validate<Record<string, Partial<Topic>>>(schema, file)) {
      const mistake = ajv.errorsText(ajv.errors, { dataVar: 'topics' });
      throw new Error(`${mistake}. Each topic takes "phrases", "examples" and "similarity".`);
    }
    return Object.entries(file).map(
      ([name, { phrases = [], examples = [], similarity = defaultSimilarity }]) => ({
        name,
        phrases: phrases.map(searchFormOf),
        examples,
        similarity,
      }),
    );
  } catch (cause) {
    const message = `COUNTERSIGN_SCREEN_TOPICS: cannot use ${path}: ${(cause as Error).message}`;
    throw new CountersignError('invalid_setting', message, { cause });
  }
}
