import { isDenial } from '../../../core/decision/findings.js';
import type { RowResult } from '../../../server/api/imports/imports.schemas.js';
import { inRequests, type ImportClient } from './import-client.js';
import { openFile, type FileOptions, type OpenedFile } from './open-file.js';
import type { Cause, ReadRow } from './row-reader.js';
import { RowStore } from './row-store.js';

export type Phase = 'reading' | 'checking' | 'writing';

export interface ImportObserver {
  progress(phase: Phase, rows: number, total?: number): void;
  badLine(line: number, causes: readonly Cause[]): void;
}

/** `kept` counts the rows, among the others, that left a later change or deletion alone. */
export type Counts = Record<RowResult['result'] | 'kept', number>;

const noCounts: Readonly<Counts> = { created: 0, updated: 0, unchanged: 0, refused: 0, kept: 0 };

/** Checks a whole file, and then writes it. Its members say how far it came, also after a failure. */
export class FileImport {
  rows = 0;
  phase: Phase = 'reading';
  /** What has been counted so far in the present phase. */
  counts = { ...noCounts };

  constructor(
    private readonly client: ImportClient,
    private readonly observer: ImportObserver,
  ) {}

  /** The rows that the present phase has not come to. */
  get undecided(): number {
    const { created, updated, unchanged, refused } = this.counts;
    return this.rows - created - updated - unchanged - refused;
  }

  async run(path: string, options: FileOptions & { readonly dryRun?: boolean }): Promise<void> {
    const file = await openFile(path, await this.client.layout(), options, (rows) => {
      this.observer.progress('reading', rows);
    });
    this.rows = file.rowCount;
    const store = new RowStore(file.rowCount);
    try {
      await this.#check(file, store).finally(() => this.client.endRehearsal());
      if (options.dryRun || this.counts.refused > 0) return;
      await this.#write(store);
    } finally {
      store.close();
    }
  }

  async #check(file: OpenedFile, store: RowStore): Promise<void> {
    this.phase = 'checking';
    for await (const group of inRequests(file.rows())) {
      const rows = group.map((row) => keep(store, row));
      const wellFormed = rows.filter(({ causes }) => causes.length === 0);
      const verdicts = new Map(await this.client.rehearse(wellFormed));
      for (const row of rows) {
        const verdict = verdicts.get(row);
        if (verdict) this.#count(row.line, verdict);
        else this.#refuse(row.line, row.causes);
      }
      this.#showProgress();
    }
  }

  /** Writes the rows that were stored during the check, so a file that changes after its check changes nothing. */
  async #write(store: RowStore): Promise<void> {
    this.phase = 'writing';
    this.counts = { ...noCounts };
    for await (const group of inRequests(store.inOrder())) {
      for (const [{ line }, verdict] of await this.client.write(group)) this.#count(line, verdict);
      this.#showProgress();
      if (this.counts.refused > 0) return;
    }
  }

  #count(line: number, { result, findings = [], kept }: RowResult): void {
    if (result === 'refused') this.#refuse(line, findings.filter(isDenial));
    else this.counts[result] += 1;
    if (kept) this.counts.kept += 1;
  }

  #refuse(line: number, causes: readonly Cause[]): void {
    this.counts.refused += 1;
    this.observer.badLine(line, causes);
  }

  #showProgress(): void {
    this.observer.progress(this.phase, this.rows - this.undecided, this.rows);
  }
}

function keep(store: RowStore, row: ReadRow): ReadRow {
  const first = row.id === undefined ? undefined : store.add(row.id, row);
  if (!first) return row;
  return {
    ...row,
    causes: [...row.causes, { field: 'id', message: `id is the same as on line ${first.line}.` }],
  };
}
