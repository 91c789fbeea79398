import { Readable } from 'node:stream';
import { byteOrderMark, csvLine } from './csv.js';
import type { DenialLog } from './denial-log.js';
import type { ExportRequest } from './denials.schemas.js';
import { denialColumns, type DenialRow, type ExportFormat } from '../../../core/log/denial-report.js';

interface Format {
  readonly type: string;
  readonly head: string;
  readonly line: (row: DenialRow) => string;
}

const formats: Record<ExportFormat, Format> = {
  csv: {
    type: 'text/csv; charset=utf-8',
    head: byteOrderMark + csvLine(denialColumns),
    line: (row) => csvLine(denialColumns.map((name) => row[name])),
  },
  jsonl: { type: 'application/jsonl; charset=utf-8', head: '', line: (row) => `${JSON.stringify(row)}\n` },
};

/**
 * A page is read only when the one before has been taken. The first is read at once, so that a failure
 * there is still an error answer. A later one breaks the connection, so a cut file never looks whole.
 */
export async function exportDenials(
  log: Pick<DenialLog, 'pages'>,
  { format, ...filter }: ExportRequest,
): Promise<{ type: string; body: Readable }> {
  const { type, head, line } = formats[format];
  const pages = log.pages(filter);
  const first = await pages.next();
  async function* chunks(): AsyncGenerator<string> {
    yield head + (first.value ?? []).map(line).join('');
    for await (const page of pages) yield page.map(line).join('');
  }
  return { type, body: Readable.from(chunks(), { objectMode: false }) };
}
