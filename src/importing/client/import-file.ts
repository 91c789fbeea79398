import { isDenial } from '../../decision/draft.js';
import type { RowResult } from '../imports.service.js';
import { inRequests, type ImportClient } from './import-client.js';
import { openFile, type FileOptions, type OpenedFile } from './open-file.js';
import { rehearse } from './rehearse.js';
import type { Cause, ReadRow } from './row-reader.js';
import { RowStore } from './row-store.js';

export type Phase = 'reading' | 'checking' | 'writing';

export interface Observer {
  progress(phase: Phase, rows: number, total?: number): void;
  badLine(line: number, causes: readonly Cause[]): void;
}

/** `undecided`: the check could give no verdict, because of the earlier rows that it rests on. */
export type Counts = Record<RowResult['result'] | 'undecided', number>;

const noCounts: Readonly<Counts> = { created: 0, updated: 0, unchanged: 0, refused: 0, undecided: 0 };

/** Checks a whole file, and then writes it. Its members say how far it came, also after a failure. */
export class FileImport {
  rows = 0;
  phase: Phase = 'reading';
  /** Of the present phase. */
  counts = { ...noCounts };

  constructor(
    private readonly client: ImportClient,
    private readonly observer: Observer,
  ) {}

  async run(path: string, options: FileOptions & { readonly dryRun?: boolean }): Promise<void> {
    const file = await openFile(path, await this.client.layout(), options, (rows) => {
      this.observer.progress('reading', rows);
    });
    this.rows = file.rowCount;
    const store = new RowStore(file.rowCount);
    try {
      await this.#check(file, store);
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
      const verdicts = await rehearse(this.client, store, wellFormed);
      for (const { line, causes } of rows) {
        if (causes.length > 0) this.#refuse(line, causes);
        else this.#count(line, verdicts.get(line));
      }
      this.#showProgress();
    }
  }

  /** It writes the kept rows, so a file that changes after its check changes nothing. */
  async #write(store: RowStore): Promise<void> {
    this.phase = 'writing';
    this.counts = { ...noCounts };
    for await (const group of inRequests(store.inOrder())) {
      for (const [{ line }, verdict] of await this.client.decide(group, false)) this.#count(line, verdict);
      this.#showProgress();
      if (this.counts.refused > 0) return;
    }
  }

  #count(line: number, verdict: RowResult | undefined): void {
    if (verdict?.result === 'refused') this.#refuse(line, verdict.findings?.filter(isDenial) ?? []);
    else this.counts[verdict?.result ?? 'undecided'] += 1;
  }

  #refuse(line: number, causes: readonly Cause[]): void {
    this.counts.refused += 1;
    this.observer.badLine(line, causes);
  }

  #showProgress(): void {
    const done = Object.values(this.counts).reduce((sum, count) => sum + count);
    this.observer.progress(this.phase, done, this.rows);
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
