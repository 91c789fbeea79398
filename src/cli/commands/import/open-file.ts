import type { Layout } from '../../../server/api/imports/layout.js';
import type { Notation } from './cell.js';
import { findHeader, readCsv } from './csv.js';
import { isOneDocument, readJsonDocument } from './json-document.js';
import { readJsonLines } from './json-lines.js';
import { markShownBy, type DecimalMark } from './number-cell.js';
import { RowReader, type ReadRow } from './row-reader.js';
import { matchName, type SourceOptions, type SourceRow, encodingOf, unreadable } from './source.js';

export interface FileOptions extends Partial<SourceOptions>, Omit<Notation, 'pointIsUsual'> {
  readonly format?: 'csv' | 'json' | 'jsonl';
}

export interface OpenedFile {
  readonly rowCount: number;
  rows(): AsyncGenerator<ReadRow>;
}

/** Reads the file through once, to count its rows and see how it writes numbers. */
export async function openFile(
  path: string,
  layout: Layout,
  { id = 'id', ignore = [], ...options }: FileOptions,
  onRow: (count: number) => void,
): Promise<OpenedFile> {
  const source = { id, ignore, encoding: await encodingOf(path, options.encoding) };
  const format = options.format ?? (/\.(?:jsonl?|ndjson)$/i.test(path) ? 'json' : 'csv');
  const readJson = format !== 'csv' && (await isOneDocument(path, source)) ? readJsonDocument : readJsonLines;
  const header = format === 'csv' ? await findHeader(path, source) : undefined;
  const read = (): AsyncGenerator<SourceRow> =>
    header ? readCsv(path, header, layout, source) : readJson(path, source);

  const numbers = layout.fields.filter(({ shape }) =>
    ['integer', 'decimal', 'currency'].includes(shape.type),
  );
  const marks = new Set<DecimalMark | undefined>();
  let rowCount = 0;
  for await (const { values } of read()) {
    onRow(++rowCount);
    for (const { name } of numbers) {
      const cell = values.get(name);
      if (typeof cell === 'string') marks.add(markShownBy(cell));
    }
  }
  const pointIsUsual = !marks.has('comma') && (header?.delimiter === ',' || marks.has('point'));
  const reader = new RowReader(layout, { ...options, pointIsUsual }, header !== undefined);

  const idField = matchName(
    id,
    layout.fields.map(({ name }) => name),
  );

  async function* rows(): AsyncGenerator<ReadRow> {
    let count = 0;
    for await (const row of read()) {
      if (++count > rowCount) break;
      const values =
        idField && !row.fault ? new Map(row.values).set(idField, row.values.get('id') ?? null) : row.values;
      yield reader.read({ ...row, values });
    }
    if (count !== rowCount) throw unreadable(`${path} changed while it was being read.`);
  }
  return { rowCount, rows };
}
