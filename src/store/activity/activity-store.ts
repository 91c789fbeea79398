import type { Contract, TokenKind } from '../../core/contract/contract.js';
import type { UndoState } from '../../core/decision/undo/history.js';
import type { Leaf } from '../../core/log/leaf.js';
import type { Keyring } from '../keys/keyring.js';
import type { Database } from '../postgres/database.js';
import { loadPastWrites, type Entry, type EntryWrite } from './past-writes.js';
import { findHead, logSizeSql } from '../postgres/log-head.js';
import { versionsSql } from '../records/record-history.js';
import { entriesSql } from '../transaction/entry-rows.js';

/** Whose decisions are wanted. What is left out matches any. */
export interface Who {
  /** A subject, or a user's name. */
  readonly actor?: string | undefined;
  readonly agent?: string | undefined;
  readonly kind?: TokenKind | undefined;
}

/** Of log positions. `end` is not in it. */
export interface Stretch {
  readonly start: number;
  readonly end: number;
}

export interface SeenCaller {
  readonly id: string;
  readonly actor: string;
  readonly user: string | null;
  readonly agent: string | null;
  readonly kind: TokenKind;
  readonly last_position: string;
  readonly last_at: string | null;
}

export interface EntryPage {
  /** Newest first. */
  readonly entries: readonly Entry[];
  /** The `end` of the next page, unless this is the last. */
  readonly next: number | undefined;
}

/** Of the leaves, requests and records of one page. Its first entry is always in it. */
const maxPageBytes = 2 * 1024 * 1024;

const timeSql = (leaf: string): string => `substring(${leaf} FROM '"at":"([^"]+)"')`;

// $1 to $3 are a `Who`. A name stands for all the subjects that go by it, unless it is the subject of someone else.
const callersSql = `SELECT * FROM callers
  WHERE ($2::text IS NULL OR agent = $2) AND ($3::text IS NULL OR kind = $3)
    AND ($1::text IS NULL OR actor = ANY (ARRAY[$1] || ARRAY(
      SELECT actor FROM callers WHERE user_name = $1
        AND NOT EXISTS (SELECT FROM callers WHERE actor = $1 AND user_name <> $1))))`;

/** The last positions, from $4 up to $5, of the caller `caller.id`. */
const latestSql = (limit: string): string => `SELECT position FROM log_entries
  WHERE log_entries.caller = caller.id AND position >= $4 AND position < $5 ORDER BY position DESC LIMIT ${limit}`;

// A page's entries are all of the callers whose last entries are the latest, so only those are read further.
const ofCallersSql = `SELECT found.position FROM (
    SELECT id FROM (${callersSql}) AS caller, LATERAL (${latestSql('1')}) AS last
    ORDER BY last.position DESC LIMIT $6
  ) AS caller, LATERAL (${latestSql('$6')}) AS found
  ORDER BY 1 DESC LIMIT $6`;

// The log's time never runs backwards, so this halves the log. A pruned entry has no time, and is among the oldest.
const firstAfterSql = `WITH RECURSIVE search (low, high) AS (
    SELECT 0::bigint, ${logSizeSql}
    UNION ALL
    SELECT CASE WHEN is_later THEN low ELSE middle + 1 END, CASE WHEN is_later THEN middle ELSE high END
    FROM search, LATERAL (SELECT (low + high) / 2) AS half (middle),
      LATERAL (SELECT (SELECT ${timeSql('leaf')} COLLATE "C" > $1 FROM log_entries WHERE position = middle)) AS test (is_later)
    WHERE low < high)
  SELECT low FROM search WHERE low = high`;

// A record is read in up to four versions, of which those before the write may be the larger.
const pageSql = `SELECT position, CASE WHEN before_it < ${maxPageBytes} THEN leaf END AS leaf FROM (
    SELECT position, leaf, sum(bytes) OVER (ORDER BY position DESC) - bytes AS before_it FROM (
      SELECT position, leaf, octet_length(leaf)
        + coalesce((SELECT octet_length(sealed) FROM kept_requests WHERE position = e.position), 0)
        + coalesce((SELECT sum(size + coalesce(pg_column_size(before), (
            SELECT size FROM ${versionsSql({ entity: 'c.entity', id: 'c.id', where: 'position < c.position' })} AS previous
          ), 0)) FROM changes c WHERE position = e.position), 0) AS bytes
      FROM (${entriesSql('position = ANY ($1::bigint[])')}) AS e) AS sized) AS summed
  ORDER BY position DESC`;

/** Reads the log by who proposed, as last committed. */
export class ActivityStore {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** The entries from one time to another, both included, as the log stands now. */
  async stretchOf(from: Date | undefined, to: Date | undefined): Promise<Stretch> {
    const firstAfter = async (time: string): Promise<number> =>
      Number((await this.database.auditPool.query<{ low: string }>(firstAfterSql, [time])).rows[0]?.low);
    const head = await findHead(this.database.prisma);
    return {
      start: from ? await firstAfter(new Date(from.getTime() - 1).toISOString()) : 0,
      end: to ? await firstAfter(to.toISOString()) : Number(head.size),
    };
  }

  /** A pasted name may have spaces around it. They are dropped only if the log knows the name without them, and not with them. */
  async asSeen({ actor, agent, kind }: Who): Promise<Who> {
    const spelt = async (given: string | undefined, columns: string): Promise<string | undefined> => {
      if (given === undefined || given === given.trim()) return given;
      const { rows } = await this.database.auditPool.query<{ name: string }>(
        `SELECT name FROM unnest($1::text[]) WITH ORDINALITY AS tried (name, place)
         WHERE (SELECT id FROM callers WHERE name IN (${columns}) LIMIT 1) IS NOT NULL ORDER BY place`,
        [[given, given.trim()]],
      );
      return rows[0]?.name ?? given;
    };
    return { actor: await spelt(actor, 'actor, user_name'), agent: await spelt(agent, 'agent'), kind };
  }

  /** Those with the latest decisions first, from before a position. */
  async callers(who: Who, limit: number, before?: string): Promise<SeenCaller[]> {
    const { actor, agent, kind } = await this.asSeen(who);
    const { rows } = await this.database.auditPool.query<SeenCaller>(
      `SELECT id, actor, agent, kind, last_position,
         coalesce(user_name, (SELECT max(user_name) FROM callers WHERE actor = seen.actor)) AS "user",
         (SELECT ${timeSql('leaf')} FROM log_entries WHERE position = last_position) AS last_at
       FROM (SELECT * FROM (${callersSql}) AS caller, LATERAL (
           SELECT position AS last_position FROM log_entries
           WHERE log_entries.caller = caller.id ORDER BY position DESC LIMIT 1) AS own
         WHERE last_position < $4 ORDER BY last_position DESC LIMIT $5) AS seen
       ORDER BY last_position DESC`,
      [actor, agent, kind, before ?? Number.MAX_SAFE_INTEGER, limit],
    );
    return rows;
  }

  /** By subject: the name that it last went by, where one is known. */
  async namesOf(subjects: readonly string[]): Promise<Map<string, string>> {
    const { rows } = await this.database.auditPool.query<{ actor: string; name: string }>(
      'SELECT actor, max(user_name) AS name FROM callers WHERE actor = ANY ($1) AND user_name IS NOT NULL GROUP BY actor',
      [[...new Set(subjects)]],
    );
    return new Map(rows.map(({ actor, name }) => [actor, name]));
  }

  /** The last decisions of a stretch. A page may have fewer than `limit`, or none, and yet not be the last. */
  async page(who: Who, { start, end }: Stretch, limit: number): Promise<EntryPage> {
    const { actor, agent, kind } = await this.asSeen(who);
    const { auditPool } = this.database;
    const { rows: found } = await ((actor ?? agent ?? kind) === undefined
      ? auditPool.query<{ position: string }>(
          `SELECT position FROM log_entries WHERE position >= $1 AND position < $2 AND decision IS NOT NULL
           ORDER BY position DESC LIMIT $3`,
          [start, end, limit + 1],
        )
      : auditPool.query<{ position: string }>(ofCallersSql, [actor, agent, kind, start, end, limit + 1]));
    const { rows } = await auditPool.query<{ position: string; leaf: string | null }>(pageSql, [
      found.slice(0, limit).map(({ position }) => position),
    ]);
    const read = rows.flatMap(({ position, leaf }) =>
      leaf === null ? [] : { position: Number(position), leaf },
    );
    return {
      entries: read.flatMap(decisionIn),
      next: read.length < found.length ? read.at(-1)?.position : undefined,
    };
  }

  /** By decision. A held proposal's first entry proposed it, and its last may have ended it. */
  async entriesOf(decisions: readonly string[], which: 'first' | 'last'): Promise<Map<string, Entry>> {
    if (decisions.length === 0) return new Map();
    const { rows } = await this.database.auditPool.query<{ position: string; leaf: string }>(
      `SELECT DISTINCT ON (decision) position, leaf FROM (${entriesSql('decision = ANY ($1::uuid[])')}) AS entry
       WHERE leaf LIKE '%"type":"decision"%' ORDER BY decision, position ${which === 'last' ? 'DESC' : 'ASC'}`,
      [decisions],
    );
    const entries = rows.flatMap(({ position, leaf }) => decisionIn({ position: Number(position), leaf }));
    return new Map(entries.map((entry) => [entry.leaf.decision, entry]));
  }

  /** By position. */
  writesOf(contract: Contract, entries: readonly Entry[]): Promise<Map<number, EntryWrite[]>> {
    return loadPastWrites(this.database.auditPool, this.keyring, contract, entries);
  }

  /** By original decision, for those that were ever undone. */
  async undosOf(entries: readonly Entry[]): Promise<Map<string, UndoState>> {
    const rows = await this.database.auditPrisma.undo.findMany({
      where: { decision: { in: entries.map(({ leaf }) => originalOf(leaf)) } },
    });
    return new Map(rows.map(({ decision, ...state }) => [decision, state]));
  }
}

/** The agent's decision that an undo, or an undo of an undo, goes back to. Any other decision is its own. */
export function originalOf({ original, undoes, decision }: Entry['leaf']): string {
  return original ?? undoes ?? decision;
}

function decisionIn({ position, leaf: text }: { position: number; leaf: string }): Entry[] {
  const leaf = JSON.parse(text) as Leaf;
  return leaf.type === 'decision' ? [{ position, leaf }] : [];
}
