import type { FileImport, ImportObserver, Phase } from './import-file.js';
import type { Cause } from './row-reader.js';
import { visible, visibleExactJson } from '../../terminal.js';

const redrawIntervalMs = 100;
const barCharacters = 24;
const clearLine = '\r\u001b[K';

interface ReportOptions {
  readonly json?: true;
  readonly dryRun?: boolean;
  readonly overwrite?: true;
}

/** Prints bad lines as they are found, so that none is held in memory. */
export class ImportReport implements ImportObserver {
  #drawnMs = -Infinity;
  #hasBar = false;
  #problems = 0;

  constructor(
    private readonly path: string,
    private readonly options: ReportOptions,
  ) {
    if (options.json) process.stdout.write('{"problems":[');
  }

  progress(phase: Phase, rows: number, total?: number): void {
    if (!process.stderr.isTTY || performance.now() - this.#drawnMs < redrawIntervalMs) return;
    this.#drawnMs = performance.now();
    this.#hasBar = true;
    const bar = total ? `[${'#'.repeat((barCharacters * rows) / total).padEnd(barCharacters, '.')}] ` : '';
    process.stderr.write(`${clearLine}${phase} ${bar}${rows}${total ? `/${total}` : ''} rows`);
  }

  badLine(line: number, causes: readonly Cause[]): void {
    this.#clearBar();
    for (const { field, message } of causes) {
      process.stdout.write(
        this.options.json
          ? `${this.#problems++ > 0 ? ',' : ''}\n${visibleExactJson({ line, field, message })}`
          : `${visible(`${this.path}:${line}: ${message}`)}\n`,
      );
    }
  }

  /** `failure` is what stopped the import, if anything did. Returns what to tell the user if it failed. */
  end(
    { rows, phase, counts, undecided }: FileImport,
    failure?: { code: string; message: string },
  ): string | undefined {
    this.#clearBar();
    const { json, dryRun = false } = this.options;
    const { created, updated, unchanged, refused, kept } = counts;
    const ok = !failure && refused === 0;
    if (json) {
      const error = failure && { code: failure.code, message: failure.message };
      const summary = {
        ok,
        dry_run: dryRun,
        written: phase === 'writing',
        rows,
        ...counts,
        undecided,
        error,
      };
      process.stdout.write(`],\n${visibleExactJson(summary).slice(1)}\n`);
    }
    const tally = `${created} created, ${updated} updated, ${unchanged} unchanged`;
    if (ok) {
      const text = dryRun ? `Dry run: nothing was written. It would leave ${tally}.` : `${tally}.`;
      const rest =
        kept > 0
          ? ` In ${kept} of them, what something else has changed or deleted stays so; --overwrite would undo that.`
          : '';
      if (!json) process.stdout.write(`${text}${rest}\n`);
      return undefined;
    }
    const cause = failure ? visible(failure.message) : `Bad rows: ${refused} of ${rows}.`;
    if (phase !== 'writing') return `${cause} Nothing was written.`;
    const stop = failure
      ? `Stopped while writing, with at least ${tally}.`
      : `They passed the check, so something has changed since. Stopped while writing, with ${tally}, and ${undecided} not tried.`;
    const again = this.options.overwrite
      ? 'Running it again also overwrites what changes meanwhile.'
      : 'It is safe to run again.';
    return `${cause} ${stop} ${again}`;
  }

  #clearBar(): void {
    if (this.#hasBar) process.stderr.write(clearLine);
    this.#hasBar = false;
  }
}
