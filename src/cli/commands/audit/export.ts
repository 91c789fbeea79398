import { pipeline } from 'node:stream/promises';
import { CountersignError } from '../../../core/error.js';
import { VerificationFailure } from '../../../core/log/bundle/failure.js';
import { BundleReader } from '../../../core/log/bundle/reader.js';
import { claimOf, readNote } from '../../../core/log/bundle/trust.js';
import { connect } from '../../connect.js';
import type { ServiceOptions } from '../../options.js';
import { visible, visibleJson } from '../../terminal.js';
import { isDate, parseInstant } from '../../../core/values/instant.js';
import { membersOf } from '../../../core/log/bundle/format.js';
import type { Span } from '../../../core/log/proofs.js';
import { BundleExport } from './export-bundle.js';
import { readChunks, readSmallFile, writeWholeFile } from './files.js';
import { ServedLog, type LogSource } from './log-source.js';
import { describePruned, prunedBy } from '../../../core/log/pruning.js';

export interface ExportOptions extends ServiceOptions {
  readonly output?: string;
  readonly from?: string;
  readonly to?: string;
  readonly since?: readonly string[];
  readonly earlier?: string;
  readonly json?: boolean;
}

export async function runExport(options: ExportOptions): Promise<void> {
  try {
    await exportBundle(options);
  } catch (error) {
    if (error instanceof VerificationFailure) throw new CountersignError(error.failure.kind, error.message);
    // A reader that has seen enough, such as `head`, closes the pipe.
    if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
  }
}

async function exportBundle(options: ExportOptions): Promise<void> {
  const output = options.output === '-' ? undefined : options.output;
  if (options.json && output === undefined) throw new CountersignError('usage', '--json needs --output.');
  const sizes = await keptSizes(options);
  const source = new ServedLog(await connect(options));
  const checkpoint = await source.checkpoint();
  const { size } = claimOf(checkpoint, "The service's answer");
  const { start, end } = await selectRange(source, size, options);
  const bundle = new BundleExport(source, checkpoint, { start, end }, sizes);
  if (output === undefined) await pipeline(bundle.chunks(), process.stdout, { end: false });
  else await writeWholeFile(output, bundle.chunks());

  const { intact, pruned } = bundle;
  if (options.json)
    process.stdout.write(`${visibleJson({ first: start, last: end - 1, size, intact, pruned })}\n`);
  else process.stderr.write(`Exported entries ${start} to ${end - 1} of a log of ${size}.\n`);
  if (pruned && !options.json) process.stderr.write(`${visible(describePruned(pruned))}\n`);
  if (!intact) {
    throw new CountersignError(
      'log_damaged',
      'The log does not fit its own checkpoint. Keep the bundle: `countersign audit verify` shows where.',
    );
  }
}

async function keptSizes({ since = [], earlier }: ExportOptions): Promise<number[]> {
  const sizes = [];
  for (const path of since) sizes.push(claimOf(readNote(await readSmallFile(path), path), path).size);
  if (earlier !== undefined) {
    const reader = new BundleReader(readChunks(earlier));
    const { checkpoint } = await reader.header().finally(() => reader.close());
    sizes.push(claimOf(checkpoint, earlier).size);
  }
  return sizes;
}

/** Each end is an index, a UTC date or an RFC 3339 time, and is included. */
async function selectRange(
  source: LogSource,
  size: number,
  { from, to }: { readonly from?: string; readonly to?: string },
): Promise<Span> {
  const start = from === undefined ? 0 : await boundary(source, size, 'from', from);
  const end = to === undefined ? size : await boundary(source, size, 'to', to);
  if (start < end || (from === undefined && to === undefined)) return { start, end };
  throw new CountersignError('empty_range', `None of the log's ${size} entries is in that range.`);
}

async function boundary(source: LogSource, size: number, side: 'from' | 'to', text: string): Promise<number> {
  if (/^\d+$/.test(text)) {
    if (Number(text) < size) return Number(text) + (side === 'to' ? 1 : 0);
    throw new CountersignError('usage', `--${side} is past the log's last entry, which is ${size - 1}.`);
  }
  const instant = parseInstant(
    isDate(text) ? `${text}T${side === 'from' ? '00:00:00' : '23:59:59.999'}Z` : text,
  );
  if (instant === undefined) {
    throw new CountersignError(
      'usage',
      `--${side} must be an index, a date (2026-03-01) or a time with its offset (2026-03-01T09:30:00Z).`,
    );
  }
  // The log's time never runs backwards, and instants sort as text.
  const whole = prunedBy(await source.pruning(size))?.before.entries ?? 0;
  let [low, high] = [whole, size];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const at = await timeOf(source, middle);
    if (side === 'from' ? at < instant : at <= instant) low = middle + 1;
    else high = middle;
  }
  // A pruned entry has no time, so all of them are in a range that may reach them.
  return side === 'from' && low === whole ? 0 : low;
}

async function timeOf(source: LogSource, index: number): Promise<string> {
  const [leaf = ''] = await source.leaves({ start: index, end: index + 1 });
  const { at } = membersOf(leaf);
  const instant = typeof at === 'string' ? parseInstant(at) : undefined;
  if (instant !== undefined) return instant;
  throw new CountersignError(
    'log_damaged',
    `Entry ${index} is missing or has no time. Export by index instead.`,
  );
}
