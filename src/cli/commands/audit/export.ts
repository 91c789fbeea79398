import { pipeline } from 'node:stream/promises';
import { CountersignError } from '../../../core/error.js';
import { Refutation } from '../../../core/log/bundle-failure.js';
import { BundleReader } from '../../../core/log/bundle-reader.js';
import { claimOf, readNote } from '../../../core/log/bundle-trust.js';
import { connect } from '../../connect.js';
import type { ServiceOptions } from '../../options.js';
import { visibleJson } from '../../terminal.js';
import { BundleExport } from './export-bundle.js';
import { readChunks, readSmallFile, writeWholeFile } from './files.js';
import { ServedLog } from './log-source.js';
import { selectRange } from './select-range.js';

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
    if (error instanceof Refutation) throw new CountersignError(error.failure.kind, error.message);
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

  const { intact } = bundle;
  if (options.json) process.stdout.write(`${visibleJson({ first: start, last: end - 1, size, intact })}\n`);
  else process.stderr.write(`Exported entries ${start} to ${end - 1} of a log of ${size}.\n`);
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
