import { pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { suggestion } from '../../../core/expression/suggest.js';
import type { Layout } from '../../../server/api/imports/layout.js';
import {
  matchName,
  type SourceOptions,
  type SourceRow,
  maxRowBytes,
  readText,
  unreadable,
} from './source.js';

const delimiters = [',', ';', '\t', '|'];
const maxHeaderLine = 20;
const maxHeadCharacters = 64 * 1024;
const lineBreaks = /\r\n?|\n/g;

export interface Header {
  readonly delimiter: string;
  readonly line: number;
}

/** The header is the first line with the id's column. Only a title or a `sep=` line may come before it. */
export async function findHeader(path: string, { encoding, id }: SourceOptions): Promise<Header> {
  let head = '';
  for await (const text of readText(path, encoding)) if ((head += text).length > maxHeadCharacters) break;
  if (head.includes('\0')) {
    throw unreadable(`${path} has NUL characters. If it is UTF-16, give --encoding utf-16le.`);
  }
  const lines = head.split(lineBreaks, maxHeaderLine);
  const declared = /^"?sep=(.)/i.exec(lines[0] ?? '')?.[1];
  for (const [index, line] of lines.entries()) {
    const [widest] = (declared ? [declared] : delimiters)
      .map((delimiter) => ({ delimiter, cells: line.replaceAll('"', '').split(delimiter) }))
      .filter(({ cells }) => cells.some((cell) => matchName(cell, [id])))
      .sort((a, b) => b.cells.length - a.cells.length);
    if (widest) return { delimiter: widest.delimiter, line: index + 1 };
  }
  throw unreadable(
    `${path} has no header with a column "${id}". If the ids are in another, name it with --id.`,
  );
}

export async function* readCsv(
  path: string,
  header: Header,
  layout: Layout,
  options: SourceOptions,
): AsyncGenerator<SourceRow> {
  let headings: readonly string[] = [];
  let names: readonly (string | undefined)[] | undefined;
  for await (const { line, cells } of readRecords(path, header.delimiter, options.encoding)) {
    const filled = cells.filter((cell) => cell.trim() !== '').length;
    if (filled === 0) continue;
    if (line < header.line) {
      if (filled > 2) throw unreadable(`Line ${line} has data, but the header is on line ${header.line}.`);
    } else if (names === undefined) {
      names = columnNames((headings = cells), layout, options);
    } else {
      const fault = faultOf(cells, headings);
      const values = new Map<string, string | null>();
      for (const [place, name] of fault ? [] : names.entries()) {
        const cell = cells[place] ?? '';
        if (name !== undefined) values.set(name, cell.trim() === '' ? null : cell);
      }
      yield { line, values, fault };
    }
  }
}

// A row of another width may have shifted, and would put values in the wrong fields.
function faultOf(cells: readonly string[], headings: readonly string[]): string | undefined {
  if (cells.length !== headings.length) {
    return `It has ${cells.length} cells, and the header has ${headings.length}. A cell that holds the separator needs quotes.`;
  }
  if (cells.every((cell, place) => cell === headings[place])) return 'It repeats the header.';
  const stray = cells.findIndex((cell, place) => cell !== '' && headings[place] === '');
  return stray < 0 ? undefined : `Column ${stray + 1} has a value but no heading.`;
}

function columnNames(
  headings: readonly string[],
  { entity, fields }: Layout,
  { id, ignore }: SourceOptions,
): (string | undefined)[] {
  const known = fields.map(({ name }) => name);
  const faults: string[] = [];
  const names = headings.map((heading) => {
    if (matchName(heading, [id])) return 'id';
    if (heading === '' || matchName(heading, ignore)) return undefined;
    const name = matchName(heading, known);
    if (name === undefined) {
      faults.push(
        `"${heading}" is no field of ${entity}; --ignore skips a column. ${suggestion(heading, known)}`,
      );
    }
    return name;
  });
  for (const name of new Set(names.filter((each, place) => names.indexOf(each) < place))) {
    if (name !== undefined) faults.push(`More than one column is ${name}.`);
  }
  if (faults.length > 0) throw unreadable(`In the header: ${faults.join(' ')}`);
  return names;
}

interface CsvRecord {
  readonly line: number;
  readonly cells: readonly string[];
}

async function* readRecords(path: string, delimiter: string, encoding: string): AsyncGenerator<CsvRecord> {
  let nextLine = 1;
  const parser = parse({
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    raw: true,
    trim: true,
    max_record_size: maxRowBytes,
    on_record: (parsed: unknown) => {
      const { record: cells, raw } = parsed as { record: string[]; raw: string };
      // A quote that was never closed ends at some later row's, and the parser then keeps it as text.
      if (cells.some((cell) => /^".*[\r\n]/.test(cell)) && !raw.includes('"""')) throw strayQuote(nextLine);
      const line = nextLine++;
      const unified = cells.map((cell) => cell.replace(lineBreaks, () => (nextLine++, '\n')));
      return { line, cells: unified } as unknown as string[];
    },
  });
  try {
    // A failure of either stream is thrown by the iteration.
    yield* pipeline(readText(path, encoding), parser, () => undefined) as AsyncIterable<CsvRecord>;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The parser's own message quotes the cell, which may be sensitive.
    if (error.code !== 'CSV_MAX_RECORD_SIZE') throw strayQuote(nextLine);
    throw unreadable(
      `Line ${nextLine} starts a row of more than ${maxRowBytes} bytes. Is a closing quote missing?`,
    );
  }
}

function strayQuote(line: number): Error {
  return unreadable(
    `Line ${line} has a stray or unclosed quote. Put the whole cell in quotes, and double those inside it.`,
  );
}
