/** Reads one JSON array of records, or one object of them keyed by id, a record at a time. */
import { CountersignError } from '../../../core/error.js';
import { isJsonObject, JsonNumber, type Json } from '../../../core/values/json.js';
import { parseJson } from '../../../core/values/parse.js';
import { valuesOf } from './json-lines.js';
import { type SourceOptions, type SourceRow, maxRowBytes, readText, unreadable } from './source.js';

/** The text between two commas of the outermost array or object. */
interface Piece {
  readonly line: number;
  readonly text: string;
  readonly isKeyed: boolean;
}

/** Whether a file holds one array or keyed object, and not a record on each line. */
export async function isOneDocument(path: string, { encoding, id }: SourceOptions): Promise<boolean> {
  let head = '';
  for await (const text of readText(path, encoding)) if ((head += text).length > maxRowBytes) break;
  const [first = '', ...rest] = head.trim().split(/[\r\n]+/, 2);
  if (first.startsWith('[')) return true;
  const json = parsed(first);
  if (json instanceof CountersignError) return first.startsWith('{') && !/^\s*\{.*\}\s*$/.test(rest.join());
  return rest.length === 0 && isJsonObject(json) && (!Object.hasOwn(json, id) || isJsonObject(json[id]));
}

export async function* readJsonDocument(path: string, options: SourceOptions): AsyncGenerator<SourceRow> {
  let count = 0;
  for await (const { line, text, isKeyed } of piecesOf(path, options.encoding)) {
    const json = parsed(isKeyed ? `{${text}}` : text);
    const place = { line, item: `Record ${++count}` };
    const refused = (fault: string): SourceRow => ({ ...place, values: new Map(), fault });
    if (json instanceof CountersignError) {
      yield refused(json.message.replace(/ at line \d+, column \d+/, ''));
      continue;
    }
    const [key, record] = isKeyed && isJsonObject(json) ? (Object.entries(json)[0] ?? []) : [undefined, json];
    if (!isJsonObject(record)) {
      yield refused(
        `Each ${isKeyed ? 'value of the outermost object' : 'item of the array'} must be one record, as a JSON object.`,
      );
      continue;
    }
    const values = valuesOf(record, options);
    const own = values.get('id');
    if (key !== undefined && own === undefined && options.id === 'id') values.set('id', key);
    const differs =
      options.id === 'id' && own !== undefined && (own instanceof JsonNumber ? own.text : own) !== key;
    yield key !== undefined && differs ? refused('Its id differs from its key.') : { ...place, values };
  }
}

function parsed(text: string): Json | CountersignError {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof CountersignError) return error;
    throw error;
  }
}

/** It only finds where each record ends. The exact parser reads and judges the record. */
async function* piecesOf(path: string, encoding: string): AsyncGenerator<Piece> {
  let [line, depth, text, startLine] = [1, 0, '', 0];
  let [inString, isEscaped, afterComma] = [false, false, false];
  let closer: string | undefined;
  for await (const chunk of readText(path, encoding)) {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const character = chunk.charAt(at);
      if (character === '\n') line += 1;
      if (inString) {
        inString = isEscaped || character !== '"';
        isEscaped = !isEscaped && character === '\\';
      } else if (' \t\r\n'.includes(character)) {
        continue;
      } else if (depth === 0) {
        if (closer) throw unreadable(`${path} goes on at line ${line}, after its array or object has ended.`);
        if (!'[{'.includes(character)) throw unreadable(`${path} must hold one JSON array or object.`);
        [closer, depth, start] = [character === '[' ? ']' : '}', 1, at + 1];
      } else if (depth === 1 && (character === ',' || character === closer)) {
        if (startLine > 0)
          yield { line: startLine, text: text + chunk.slice(start, at), isKeyed: closer === '}' };
        else if (afterComma || character === ',')
          throw unreadable(`${path} has a comma too many at line ${line}.`);
        [text, startLine, start, afterComma] = ['', 0, at + 1, true];
        if (character === closer) depth = 0;
      } else {
        startLine ||= line;
        inString = character === '"';
        if ('[{'.includes(character)) depth += 1;
        else if (']}'.includes(character) && --depth === 0)
          throw unreadable(`${path} has a bracket at line ${line} that closes nothing.`);
      }
    }
    if (startLine > 0) text += chunk.slice(start);
    if (text.length > maxRowBytes) {
      throw unreadable(
        `The record at line ${startLine} has more than ${maxRowBytes} bytes, or lacks a closing quote or bracket. The records must be in the outermost array or object.`,
      );
    }
  }
  if (depth > 0)
    throw unreadable(`${path} ends before its array or object does. It may have been cut short.`);
}
