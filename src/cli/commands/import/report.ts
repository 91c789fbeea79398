import type { FileImport, ImportObserver, Phase } from './import-file.js';
import type { Cause } from './row-reader.js';
import type { RowPlace } from './row-store.js';
import { visible, visibleExactJson } from '../../terminal.js';

const redrawIntervalMs = 100;
/** Where a bar cannot be redrawn, as in a job's log. */
const [firstLineAfterMs, lineIntervalMs, minRowsForLines] = [2000, 10_000, 1000];
const screenful = 20;
const barCharacters = 24;
const clearLine = '\r\u001b[K';

interface ReportOptions {
  readonly json?: true;
  readonly dryRun?: boolean;
  readonly overwrite?: true;
  readonly hasSeveralFiles: boolean;
}

/** Prints bad lines as they are found, so that none is held in memory. */
export class ImportReport implements ImportObserver {
  #drawnMs = -Infinity;
  #hasBar = false;
  #problems = 0;
  #nextLineMs = performance.now() + firstLineAfterMs;

  constructor(private readonly options: ReportOptions) {
    if (options.json) process.stdout.write('{"problems":[');
  }

  /** A program that reads the JSON gets every problem. */
  get hasEnough(): boolean {
    return !this.options.json && this.#problems >= screenful;
  }

  progress(phase: Phase, rows: number, total?: number): void {
    if (
      !process.stderr.isTTY &&
      (total ?? rows) >= minRowsForLines &&
      performance.now() >= this.#nextLineMs
    ) {
      this.#nextLineMs = performance.now() + lineIntervalMs;
      process.stderr.write(`${phase} ${rows}${total ? `/${total}` : ''} rows\n`);
    }
    if (!process.stderr.isTTY || performance.now() - this.#drawnMs < redrawIntervalMs) return;
    this.#drawnMs = performance.now();
    this.#hasBar = true;
    const bar = total ? `[${'#'.repeat((barCharacters * rows) / total).padEnd(barCharacters, '.')}] ` : '';
    process.stderr.write(`${clearLine}${phase} ${bar}${rows}${total ? `/${total}` : ''} rows`);
  }

  badLine({ path, line, item }: RowPlace, causes: readonly Cause[]): void {
    this.#clearBar();
    for (const { field, message } of causes) {
      if (this.hasEnough) return;
      this.#problems += 1;
      process.stdout.write(
        this.options.json
          ? `${this.#problems > 1 ? ',' : ''}\n${visibleExactJson({ ...(this.options.hasSeveralFiles && { file: path }), line, item, field, message })}`
          : `${visible(`${path}:${line}: ${item ? `${item}: ` : ''}${message}`)}\n`,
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
    const bad = this.hasEnough
      ? `Stopped after ${screenful} problems, at ${rows - undecided} of ${rows} rows; --json lists all.`
      : `Bad rows: ${refused} of ${rows}.`;
    const cause = failure ? visible(failure.message) : bad;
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
