import { denialColumns } from '../../../core/log/denial-report.js';
import { membersOf } from '../../../core/log/bundle/format.js';
import { refusal } from '../../../core/log/bundle/failure.js';
import type { Checkpoint } from '../../../core/log/checkpoint.js';
import { denialRowsOf } from '../../../core/log/denial-rows.js';
import { leafFormat, type DecisionLeaf } from '../../../core/log/leaf.js';
import { fetchBlocks, type FetchedBlock, type Head } from './fetch-blocks.js';
import type { ServedDenials, ServedLog } from './log-source.js';
import { hashInStandIn, type Pruned } from '../../../core/log/pruning.js';

/** How far apart two rows can be and still be seen as out of order, rather than as missing and added. */
const lookaheadRows = 256;
/** A service that invents rows for ever must not hold the check for ever. */
const maxDifferences = 10_000;

export interface DenialFailure {
  readonly kind: 'denial_missing' | 'denial_added' | 'denial_altered' | 'denial_unindexed';
  /** The entry that holds the row. For an added row, the newest entry with denials that is listed after it. */
  readonly entry: number | null;
  readonly decision: string;
  readonly columns: readonly string[];
  readonly differences: number;
  readonly message: string;
}

interface Row {
  readonly values: Readonly<Record<string, unknown>>;
  /** A text that two rows share exactly when they are equal. */
  readonly text: string;
  readonly entry?: number;
}

/**
 * Walks the served rows and the proven leaves side by side, newest first, and reports the oldest difference.
 * `firstPage` was read after the log had `settled` entries and before it had `head.size`, so it may
 * begin at any entry between the two.
 */
export async function checkDenials(
  source: ServedLog,
  {
    head,
    settled,
    firstPage,
    pruned,
  }: { head: Checkpoint; settled: number; firstPage: ServedDenials; pruned?: Pruned },
): Promise<{ rows: number; failure?: DenialFailure }> {
  const index = new IndexCheck(source);
  const logged = new Lookahead(
    loggedRows(source, { ...head, prunedBefore: pruned?.before.entries }, index),
    lookaheadRows,
  );
  const served = new Lookahead(servedRows(source, firstPage), lookaheadRows);
  let [rows, differences] = [0, 0];
  let oldest: Difference | undefined;
  for (let begun = false, lastEntry = -1; differences < maxDifferences;) {
    if (logged.isShort) await logged.fill();
    if (served.isShort) await served.fill();
    const [expected, actual] = [logged.first, served.first];
    if (!expected && !actual) break;
    const isSame = expected?.text === actual?.text;
    const entry = expected?.entry ?? -1;
    // Rows are pruned oldest first, some time after the log has said so.
    if (!actual && entry < (pruned?.before.denials ?? 0)) break;

    // An entry's rows are committed together, so the list cannot begin in the middle of them.
    if (!begun && entry >= settled && (!isSame || entry === lastEntry)) {
      lastEntry = entry;
      logged.skip();
      continue;
    }
    begun = true;
    const kind = isSame ? undefined : differenceBetween(logged, served);
    if (kind) [oldest, differences] = [{ kind, expected, actual }, differences + 1];
    else rows++;
    if (kind !== 'denial_added') logged.skip();
    if (kind !== 'denial_missing') served.skip();
  }
  return { rows, failure: oldest ? describe(oldest, differences) : index.failure };
}

/** Has the service compare its index of refused values with proven leaves. Give it the newest block first. */
class IndexCheck {
  failure: DenialFailure | undefined;

  constructor(private readonly source: ServedLog) {}

  async check(block: FetchedBlock): Promise<void> {
    if (!block.leaves.some((leaf) => leaf.includes('"values":'))) return;
    const entries = await this.source.unindexed(block);
    const [entry] = entries;
    if (entry === undefined) return;
    const { decision } = membersOf(block.leaves[entry - block.start] ?? '');
    const differences = entries.length + (this.failure?.differences ?? 0);
    this.failure = {
      kind: 'denial_unindexed',
      entry,
      decision: typeof decision === 'string' ? decision : '',
      columns: [],
      differences,
      message: `A search would miss a value of entry ${entry}, since the index lacks it. Entries affected: ${differences}.`,
    };
  }
}

interface Difference {
  readonly kind: Exclude<DenialFailure['kind'], 'denial_unindexed'>;
  readonly expected?: Row;
  readonly actual?: Row;
}

function differenceBetween(logged: Lookahead<Row>, served: Lookahead<Row>): Difference['kind'] {
  const [expected, actual] = [logged.first, served.first];
  if (!expected || !actual) return expected ? 'denial_missing' : 'denial_added';
  const ifMissing = logged.distanceTo(({ text }) => text === actual.text);
  const ifAdded = served.distanceTo(({ text }) => text === expected.text);
  if (ifMissing < Infinity || ifAdded < Infinity)
    return ifMissing <= ifAdded ? 'denial_missing' : 'denial_added';
  const [one, other] = [expected.values, actual.values];
  if (one.decision === other.decision || one.at === other.at) return 'denial_altered';
  return typeof other.at === 'string' && other.at < String(one.at) ? 'denial_missing' : 'denial_added';
}

function describe({ kind, expected, actual }: Difference, differences: number): DenialFailure {
  const entry = expected?.entry ?? null;
  const { decision: given } = (kind === 'denial_added' ? actual : expected)?.values ?? {};
  const decision = typeof given === 'string' ? given : '';
  const differs = (name: string): boolean => expected?.values[name] !== actual?.values[name];
  const columns = kind === 'denial_altered' ? denialColumns.filter(differs) : [];
  const held = `A denial row of entry ${entry ?? ''} (decision ${decision})`;
  const what = {
    denial_missing: `${held} is missing from /v1/denials.`,
    denial_altered: `${held} is served with another ${columns.join(', ')}.`,
    denial_added: `/v1/denials serves a row for decision ${decision} that the log does not hold at that place: ${
      entry === null ? 'before all others' : `after a row of entry ${entry}`
    }.`,
  }[kind];
  const others =
    differences === maxDifferences
      ? ` The comparison stopped there, after ${differences} differences.`
      : ` It is the oldest of ${differences} differences.`;
  return { kind, entry, decision, columns, differences, message: what + (differences > 1 ? others : '') };
}

/** The leaves are proven again: the service could answer differently the second time. */
async function* loggedRows(source: ServedLog, head: Head, index: IndexCheck): AsyncGenerator<Row[]> {
  for await (const block of fetchBlocks(source, head, { start: 0, end: head.size }, 'newest first')) {
    if (!block.proven) {
      throw refusal(
        'altered',
        `Entries ${block.start} to ${block.end - 1} were not as signed when read again.`,
      );
    }
    await index.check(block);
    yield block.leaves.flatMap((leaf, offset) => rowsOf(leaf, block.start + offset)).reverse();
  }
}

function rowsOf(text: string, entry: number): Row[] {
  if (hashInStandIn(text)) return [];
  const leaf = membersOf(text);
  if (leaf.format === leafFormat && leaf.type !== 'decision') return [];
  if (leaf.format !== leafFormat || !Array.isArray(leaf.findings) || leaf.findings.includes(null)) {
    throw refusal('malformed', `Entry ${entry} is signed, but is not a leaf of format ${leafFormat}.`);
  }
  return denialRowsOf(leaf as unknown as DecisionLeaf, entry).map((values) => rowOf(values, entry));
}

async function* servedRows(source: ServedLog, firstPage: ServedDenials): AsyncGenerator<Row[]> {
  for (let page = firstPage; ; page = await source.denials(page.next_cursor)) {
    yield page.items.map((item) => rowOf(item));
    if (page.next_cursor === null) return;
  }
}

function rowOf(item: unknown, entry?: number): Row {
  const values = (item ?? {}) as Row['values'];
  return { values, entry, text: JSON.stringify(denialColumns.map((name) => values[name])) };
}

/** A stream that arrives in batches and is read an item at a time, with the next `depth` items in view. */
class Lookahead<Item> {
  #items: Item[] = [];
  #at = 0;
  #ended = false;

  constructor(
    private readonly batches: AsyncIterator<Item[]>,
    private readonly depth: number,
  ) {}

  get first(): Item | undefined {
    return this.#items[this.#at];
  }

  /** Whether `fill` has to be awaited before the next look. */
  get isShort(): boolean {
    return !this.#ended && this.#items.length - this.#at < this.depth;
  }

  async fill(): Promise<void> {
    while (this.isShort) {
      const next = await this.batches.next();
      if (next.done) this.#ended = true;
      else [this.#items, this.#at] = [this.#items.slice(this.#at).concat(next.value), 0];
    }
  }

  skip(): void {
    this.#at++;
  }

  /** `Infinity` if no such item is in view. */
  distanceTo(isWanted: (item: Item) => boolean): number {
    const distance = this.#items.slice(this.#at, this.#at + this.depth).findIndex(isWanted);
    return distance < 0 ? Infinity : distance;
  }
}
