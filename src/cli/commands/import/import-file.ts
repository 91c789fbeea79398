import assert from 'node:assert';
import { referredEntities } from '../../../core/contract/references.js';
import { isDenial } from '../../../core/decision/findings.js';
import { recordKey } from '../../../core/decision/state/state.js';
import type { JsonObject } from '../../../core/values/json.js';
import { parseJson } from '../../../core/values/parse.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import type { RowResult } from '../../../server/api/imports/imports.schemas.js';
import type { Layout } from '../../../server/api/imports/layout.js';
import { inRequests, type ImportClient } from './import-client.js';
import { openFile, type FileOptions, type OpenedFile } from './open-file.js';
import { inReferenceOrder, linksOf, standIn, type Link } from './reference-order.js';
import type { Cause } from './row-reader.js';
import { RowStore, type KeptRow, type RowPlace } from './row-store.js';

export type Phase = 'reading' | 'checking' | 'writing';

export interface ImportObserver {
  /** It has been told of as many bad lines as it cares for. */
  readonly hasEnough: boolean;
  progress(phase: Phase, rows: number, total?: number): void;
  badLine(place: RowPlace, causes: readonly Cause[]): void;
}

export interface ImportSource {
  readonly entity: string;
  readonly path: string;
}

/** `kept` counts the rows, among the others, that left a later change or deletion alone. */
export type Counts = Record<RowResult['result'] | 'kept', number>;

const noCounts: Readonly<Counts> = { created: 0, updated: 0, unchanged: 0, refused: 0, kept: 0 };

interface OpenedSource extends ImportSource, OpenedFile {
  readonly layout: Layout;
}

/** A row on its way to the service. */
interface Step extends KeptRow {
  readonly causes?: readonly Cause[];
  /** Its `recordKey`, if it is put in order by its references. */
  readonly key?: string;
  /** It only creates the record, and another step completes it. */
  readonly isPartial?: boolean;
}

/** Checks whole files, and then writes them. Its members say how far it came, also after a failure. */
export class FileImport {
  rows = 0;
  phase: Phase = 'reading';
  /** What has been counted so far in the present phase. */
  counts = { ...noCounts };
  /** By key: how the partial step of a row went, until the row is whole. */
  readonly #partials = new Map<string | undefined, RowResult['result']>();

  constructor(
    private readonly client: ImportClient,
    private readonly observer: ImportObserver,
  ) {}

  /** The rows that the present phase has not come to. */
  get undecided(): number {
    const { created, updated, unchanged, refused } = this.counts;
    return this.rows - created - updated - unchanged - refused;
  }

  async run(
    sources: readonly ImportSource[],
    options: FileOptions & { readonly dryRun?: boolean },
  ): Promise<void> {
    const files: OpenedSource[] = [];
    for (const { entity, path } of sources) {
      const layout = await this.client.layout(entity);
      const file = await openFile(path, layout, options, (rows) => {
        this.observer.progress('reading', this.rows + rows);
      });
      this.rows += file.rowCount;
      files.push({ entity, path, layout, ...file });
    }
    const store = new RowStore(this.rows);
    try {
      this.phase = 'checking';
      const entities = new Set(sources.map(({ entity }) => entity));
      const isLinked = files.some(({ layout }) =>
        layout.fields.some(({ shape }) => referredEntities(shape).some((each) => entities.has(each))),
      );
      const ordered = isLinked ? await this.#order(files, store) : undefined;
      await this.#check(ordered?.() ?? keepRows(files, store)).finally(() => this.client.endRehearsal());
      if (options.dryRun || this.counts.refused > 0) return;
      await this.#write(ordered?.() ?? store.inOrder());
    } finally {
      store.close();
    }
  }

  /** Stores all rows, and gives a way to go through the good ones so that none names a later one. */
  async #order(files: readonly OpenedSource[], store: RowStore): Promise<() => Generator<Step>> {
    const layouts = new Map(files.map(({ entity, layout }) => [entity, layout]));
    const entities = new Set(layouts.keys());
    const links = new Map<string, Link[]>();
    for await (const row of keepRows(files, store)) {
      const layout = layouts.get(row.entity);
      if (row.causes?.length) this.#refuse(row, row.causes);
      else if (layout && row.key) links.set(row.key, linksOf(layout, rowIn(row).input, entities));
      if (this.observer.hasEnough) break;
      this.observer.progress('reading', links.size, this.rows);
    }
    const order = this.observer.hasEnough ? [] : inReferenceOrder(links);
    return function* () {
      for (const { key, without } of order) {
        const row = store.get(key);
        const layout = row && layouts.get(row.entity);
        assert(layout);
        yield without
          ? { ...row, key, json: partOf(row, layout, without), isPartial: true }
          : { ...row, key };
      }
    };
  }

  async #check(steps: AsyncIterable<Step> | Iterable<Step>): Promise<void> {
    for await (const group of inRequests(steps)) {
      const verdicts = new Map(await this.client.rehearse(group.filter(({ causes }) => !causes?.length)));
      for (const row of group) {
        const verdict = verdicts.get(row);
        if (verdict) this.#count(row, verdict);
        else this.#refuse(row, row.causes ?? []);
        if (this.observer.hasEnough) return;
      }
      this.#showProgress();
    }
  }

  /** Writes the rows that were stored during the check, so a file that changes after its check changes nothing. */
  async #write(steps: Iterable<Step>): Promise<void> {
    this.phase = 'writing';
    this.counts = { ...noCounts };
    for await (const group of inRequests(steps)) {
      for (const [row, verdict] of await this.client.write(group)) this.#count(row, verdict);
      this.#showProgress();
      if (this.counts.refused > 0) return;
    }
  }

  #count(step: Step, { result, findings = [], kept }: RowResult): void {
    const earlier = this.#partials.get(step.key);
    if (step.isPartial) this.#partials.set(step.key, result);
    else this.#partials.delete(step.key);
    if (earlier === 'refused') return;
    if (result === 'refused') this.#refuse(step, findings.filter(isDenial));
    else if (!step.isPartial) this.counts[earlier === 'created' ? earlier : result] += 1;
    if (kept) this.counts.kept += 1;
  }

  #refuse(place: RowPlace, causes: readonly Cause[]): void {
    this.counts.refused += 1;
    this.observer.badLine(place, causes);
  }

  #showProgress(): void {
    this.observer.progress(this.phase, this.rows - this.undecided, this.rows);
  }
}

async function* keepRows(files: readonly OpenedSource[], store: RowStore): AsyncGenerator<Step> {
  for (const file of files) {
    const { entity, path } = file;
    for await (const { line, item, id, json, causes } of file.rows()) {
      const row = { entity, path, line, item, json };
      const key = id === undefined ? undefined : recordKey(entity, id);
      const first = key === undefined ? undefined : store.add(key, row);
      const where =
        first &&
        `${first.item ? `in ${first.item.toLowerCase()} ` : ''}on line ${first.line}${first.path === path ? '' : ` of ${first.path}`}`;
      yield {
        ...row,
        key,
        causes: where ? [...causes, { field: 'id', message: `id is the same as ${where}.` }] : causes,
      };
    }
  }
}

function rowIn({ json }: KeptRow): { id: string; input: JsonObject } {
  return parseJson(json) as { id: string; input: JsonObject };
}

function partOf(row: KeptRow, { fields }: Layout, without: readonly string[]): string {
  const { id, input } = rowIn(row);
  const standIns = fields
    .filter(({ name }) => without.includes(name))
    .map((column) => [column.name, standIn(column) ?? null] as const);
  return stringifyJson({ id, input: { ...input, ...Object.fromEntries(standIns) }, if_new: true });
}
