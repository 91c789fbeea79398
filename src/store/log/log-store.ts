import type { Contract, Operation } from '../../core/contract/contract.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import type { DecisionLeaf } from '../../core/log/leaf.js';
import { hashBytes } from '../../core/log/merkle.js';
import { rootOf, subtreesOf, type Span } from '../../core/log/proofs.js';
import { epochsOf } from '../../core/decision/migration/former-names.js';
import { historyKey } from '../../core/decision/undo/history.js';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import { versionToday } from '../records/sealed-fields.js';
import { standInFor } from '../../core/log/pruning.js';
import { isErasureMark } from '../records/erasure-mark.js';
import { lastPruning, prunedLeaf, type Pruning } from '../transaction/prunings.js';
import { rootFrom, rowsFor } from '../transaction/stored-hashes.js';
import { findHead } from '../postgres/log-head.js';
import { versionsSql } from '../records/record-history.js';
import { entriesSql } from '../transaction/entry-rows.js';

export interface TreeHead {
  readonly size: number;
  readonly root: Buffer;
  /** The time of the last entry. */
  readonly at: Date;
}

export interface LogEntry {
  readonly position: number;
  /** Exactly the text that was hashed. */
  readonly leaf: string;
}

/** One of the denial rows, or one of the writes, of the entry at `position`. */
export interface RowKey {
  readonly position: bigint;
  readonly ordinal: number;
}

export interface LoggedWrite {
  readonly position: string;
  readonly ordinal: number;
  readonly operation: Operation;
  readonly version: number;
  readonly leaf: string;
}

interface EntryRow {
  readonly position: string;
  readonly leaf: string;
}

const leafHashSql = `substr(hashes, 1, ${hashBytes}) AS hash`;

/** Reads the log as last committed, and takes no lock. Only a `LogTransaction` adds to it. */
export class LogStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async head(): Promise<TreeHead> {
    const { size, frontier, at } = await findHead(this.database.prisma);
    return { size: Number(size), root: rootOf(Buffer.from(frontier)), at };
  }

  /** The hashes of these tree nodes. Undefined if a row is missing. */
  async hashes(nodes: readonly Span[]): Promise<Buffer[] | undefined> {
    const parts = nodes.map(subtreesOf);
    const positions = new Set(parts.flat().flatMap(rowsFor));
    const rows = await this.database.prisma.logRow.findMany({
      select: { position: true, hashes: true },
      where: { position: { in: [...positions] } },
    });
    if (rows.length < positions.size) return undefined;
    const stored = new Map(rows.map(({ position, hashes }) => [Number(position), Buffer.from(hashes)]));
    return parts.map((subtrees) => rootOf(Buffer.concat(subtrees.map((each) => rootFrom(stored, each)))));
  }

  /** The entries of a decision and of its calls, oldest first. `decision` must be a UUID. */
  async entriesOf(decision: string): Promise<LogEntry[]> {
    const { rows } = await this.database.lookupPool.query<EntryRow>(
      'SELECT position, leaf FROM log_entries WHERE decision = $1 ORDER BY position',
      [decision],
    );
    return rows.map(({ position, leaf }) => ({ position: Number(position), leaf }));
  }

  /** For an auditor's download. */
  async leaves({ start, end }: Span): Promise<string[]> {
    const { rows } = await this.database.auditPool.query<{ leaf: string; hash: Buffer }>(
      `SELECT leaf, ${leafHashSql} FROM log_entries WHERE position >= $1 AND position < $2 ORDER BY position`,
      [start, end],
    );
    return rows.map(({ leaf, hash }) => (leaf === prunedLeaf ? standInFor(hash) : leaf));
  }

  /** The last pruning entry among the log's first `size`. */
  lastPruning(size?: number): Promise<Pruning | undefined> {
    return lastPruning(this.database.auditPool, size);
  }

  /** The position from which no entry has been pruned. */
  async wholeFrom(): Promise<number> {
    const { pruned } = await this.database.listPrisma.retention.findUniqueOrThrow({
      where: { kind: 'entries' },
    });
    return Number(pruned);
  }

  /** The entries of a span that hold a refused value which the search index lacks, or has under another field. */
  async unindexed({ start, end }: Span): Promise<number[]> {
    const { rows: entries } = await this.database.auditPool.query<EntryRow>(
      `SELECT * FROM (${entriesSql('position >= $1 AND position < $2')}) AS entry
       WHERE strpos(leaf, '"values":') > 0`,
      [start, end],
    );
    const expected = entries.flatMap(({ position, leaf }) =>
      ((JSON.parse(leaf) as DecisionLeaf).values ?? []).flatMap(({ field, hashes }) =>
        hashes.map((hash) => ({ hash, position: Number(position), field })),
      ),
    );
    const { rows } = await this.database.auditPool.query<{ position: string }>(
      `SELECT DISTINCT position FROM json_populate_recordset(NULL::refused_values, $1) logged
       WHERE position >= $2 AND NOT EXISTS (
         SELECT FROM refused_values WHERE hash = logged.hash AND position = logged.position
           AND field IS NOT DISTINCT FROM logged.field)
       ORDER BY position`,
      [JSON.stringify(expected), (await this.lastPruning())?.leaf.before.denials ?? 0],
    );
    return rows.map(({ position }) => Number(position));
  }

  /** For following the log in the background. `hash` is the leaf's. */
  async entriesFrom(start: number, limit: number): Promise<(LogEntry & { hash: Buffer })[]> {
    const { rows } = await this.database.pool.query<EntryRow & { hash: Buffer }>(
      `SELECT position, leaf, ${leafHashSql} FROM log_entries WHERE position >= $1 ORDER BY position LIMIT $2`,
      [start, limit],
    );
    return rows.map((row) => ({ ...row, position: Number(row.position) }));
  }

  /** The entries that activated a contract, newest first. */
  async activations(before: number | undefined, limit: number): Promise<LogEntry[]> {
    const { rows } = await this.database.pool.query<EntryRow>(
      `SELECT position, (SELECT leaf FROM log_entries WHERE position = activations.position)
       FROM activations WHERE position < $1 ORDER BY position DESC LIMIT $2`,
      [before ?? Number.MAX_SAFE_INTEGER, limit],
    );
    return rows.map(({ position, leaf }) => ({ position: Number(position), leaf }));
  }

  /** The writes to one record, newest first, without their data. If the contract has the entity, its former names count too. */
  async writesTo(
    contract: Contract,
    { entity, id }: Pick<StoredRecord, 'entity' | 'id'>,
    before: RowKey | undefined,
    limit: number,
  ): Promise<LoggedWrite[]> {
    if ((entity + id).includes('\0')) return [];
    const where = `position >= greatest(span."from", (SELECT pruned FROM retention WHERE kind = 'entries'))
      AND position < span.until AND ($2::bigint IS NULL OR position <= $2 AND (position < $2 OR ordinal < $3))`;
    const { rows } = await this.database.auditPool.query<LoggedWrite>(
      `SELECT position, ordinal, operation, version, (SELECT leaf FROM log_entries e WHERE e.position = page.position)
       FROM (SELECT found.* FROM json_to_recordset($1) AS span (entity text, id text, "from" bigint, until bigint),
           LATERAL ${versionsSql({ entity: 'span.entity', id: 'span.id', where, limit: '$4' })} AS found
         ORDER BY position DESC, ordinal DESC LIMIT $4) AS page
       ORDER BY position DESC, ordinal DESC`,
      [
        historyKey(contract.entities.has(entity) ? contract : {}, { entity, id }),
        before?.position,
        before?.ordinal,
        limit,
      ],
    );
    return rows;
  }

  /** The records as an entry wrote them. `isReadable` is asked about the latest version of each. */
  async writtenBy(
    position: number,
    contract: Contract,
    isReadable: (latest: StoredRecord) => boolean,
  ): Promise<StoredRecord[]> {
    // A proposer's retry is answered from this, and must not wait behind lists.
    const pool = this.database.lookupPool;
    const { rows } = await pool.query<StoredRecord>(
      'SELECT entity, id, version, data FROM changes WHERE position = $1 ORDER BY ordinal',
      [position],
    );
    const written = rows
      .filter((row) => !isErasureMark(row))
      .flatMap((row) => versionToday(this.keyring, contract, row, position) ?? []);
    const sought = written.flatMap(({ entity, id }, place) =>
      epochsOf(contract, entity).map((epoch, at, all) => {
        return { place, entity: epoch.entity, id, from: epoch.from, until: all[at - 1]?.from };
      }),
    );
    if (sought.length === 0) return [];
    const where = `position >= sought."from" AND (position < until) IS NOT false`;
    const latest = await pool.query<StoredRecord & { place: number; position: string }>(
      `SELECT DISTINCT ON (place) place, found.entity, found.id, version, data, position
       FROM json_to_recordset($1) AS sought (place int, entity text, id text, "from" bigint, until bigint),
         LATERAL ${versionsSql({ entity: 'sought.entity', id: 'sought.id', where })} AS found
       ORDER BY place, position DESC`,
      [JSON.stringify(sought)],
    );
    return latest.rows.flatMap((row) => {
      const today = versionToday(this.keyring, contract, row, Number(row.position));
      return today && isReadable(today) ? (written[row.place] ?? []) : [];
    });
  }
}
