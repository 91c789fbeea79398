import { CountersignError } from '../../../core/error.js';
import { isJsonObject, type Json, type JsonObject } from '../../../core/values/json.js';
import { parseJson } from '../../../core/values/parse.js';
import {
  type SourceOptions,
  type SourceRow,
  matchName,
  maxRowBytes,
  readText,
  unreadable,
} from './source.js';

export async function* readJsonLines(path: string, options: SourceOptions): AsyncGenerator<SourceRow> {
  let line = 0;
  let rest = '';
  for await (const chunk of readText(path, options.encoding)) {
    // A CR at a chunk's end may be half of a CRLF.
    const texts = (rest + chunk).split(/\r\n|\r(?!$)|\n/);
    rest = texts.pop() ?? '';
    for (const text of texts) {
      line += 1;
      if (text.trim() !== '') yield rowOf(line, text, options);
    }
    if (rest.length > maxRowBytes) throw unreadable(`Line ${line + 1} has more than ${maxRowBytes} bytes.`);
  }
  if (rest.trim() !== '') yield rowOf(line + 1, rest, options);
}

/** A record's members by field, with its id under `id`. */
export function valuesOf(record: JsonObject, { id, ignore }: SourceOptions): Map<string, Json> {
  const values = new Map<string, Json>();
  for (const [key, value] of Object.entries(record)) {
    if (key === id) values.set('id', value);
    else if (key !== 'id' && (ignore.length === 0 || !matchName(key, ignore))) values.set(key, value);
  }
  return values;
}

function rowOf(line: number, text: string, options: SourceOptions): SourceRow {
  const values = new Map<string, Json>();
  try {
    const json = parseJson(text.trim());
    if (!isJsonObject(json)) return { line, values, fault: 'Each line must be one JSON object.' };
    return { line, values: valuesOf(json, options) };
  } catch (error) {
    if (!(error instanceof CountersignError)) throw error;
    return { line, values, fault: error.message.replace('line 1, ', '') };
  }
}
