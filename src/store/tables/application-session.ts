/** Runs statements on an application's tables, within a transaction that holds the log's lock. */
import pg, { type QueryConfig, type QueryResult } from 'pg';
import { lockTimeoutMs, statementTimeoutMs, type Sender } from '../postgres/writer-connection.js';
import { BatchSpoiled, type Hindrance } from '../records/record-store.js';
import { hindranceOf, isConnectionLost } from './refusals.js';
import { homeSchemaOf } from '../postgres/tenant-schemas.js';

/** The least that PostgreSQL takes. Unlike NOWAIT, it covers unique indexes, triggers, foreign keys and DDL too. */
const lockWaitMs = 1;
/** A slow trigger or view holds up every proposal, and the application's writes to the rows that are locked. */
const maxStatementMs = 2000;

const plannerSettings = {
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
};

/** By a statement's text. */
const statementNames = new Map<string, string>();
/** Each set of written columns makes another statement, and a connection keeps those that have names. */
const maxNamedStatements = 500;

export function prepared(text: string, values: unknown[] = []): QueryConfig {
  if (!statementNames.has(text) && statementNames.size < maxNamedStatements)
    statementNames.set(text, `table ${statementNames.size}`);
  return { name: statementNames.get(text), text, values };
}

// NULL gives a setting the value that the server, the database or the role has for it.
const useDefaults = (
  names: readonly string[],
): string => `SELECT set_config('lock_timeout', '${lockWaitMs}', true),
  set_config('statement_timeout', '${maxStatementMs}', true), ${names.map((name) => `set_config('${name}', NULL, true)`).join(', ')}`;
const enter = {
  /** Reads by key keep the writer's planner settings, so that a plan made for a small table never scans it. */
  byKey: useDefaults(['search_path', 'timezone']),
  any: useDefaults(['search_path', 'timezone', ...Object.keys(plannerSettings)]),
};

// A role that is called like our schema has it on its path as "$user", where a trigger would find our tables first.
const hideOurSchema = `SELECT set_config('search_path', coalesce(string_agg(quote_ident(name), ',' ORDER BY place), ''), true)
  FROM unnest(current_schemas(false)) WITH ORDINALITY AS path (name, place) WHERE name NOT IN ($1, $2)`;

// For the session, which also undoes whatever a trigger has set.
const ourSettings = {
  ...plannerSettings,
  timezone: 'UTC',
  lock_timeout: lockTimeoutMs,
  statement_timeout: statementTimeoutMs,
};
const leave = `SELECT set_config('search_path', quote_ident($1), false), ${Object.entries(ourSettings)
  .map(([name, value]) => `set_config('${name}', '${value}', false)`)
  .join(', ')}`;

/** Ends `ApplicationSession.attempt`, which then undoes its work. */
export class Hindered extends Error {
  constructor(readonly hindrance: Hindrance) {
    super(hindrance.kind);
  }
}

export class ApplicationSession {
  constructor(
    private readonly connection: Sender,
    private readonly ourSchema: string,
  ) {}

  /** In one round trip, under the settings that the application's triggers, defaults and policies expect. */
  async send(statements: readonly QueryConfig[], kind: keyof typeof enter = 'any'): Promise<QueryResult[]> {
    const before = [
      prepared(enter[kind]),
      prepared(hideOurSchema, [this.ourSchema, homeSchemaOf(this.ourSchema)]),
    ];
    const results = await this.connection.send(...before, ...statements, prepared(leave, [this.ourSchema]));
    return results.slice(before.length, -1);
  }

  /** For work on behalf of several submissions. It takes no savepoint, so a failure costs the batch. */
  async together<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw isHindrance(error) ? new BatchSpoiled() : error;
    }
  }

  /** For work on behalf of one submission. If it is hindered, or is not to be kept, it is undone with its locks. */
  async attempt<T>(work: () => Promise<T>, isKept = true): Promise<T | Hindered> {
    const undo = (): Promise<unknown> =>
      this.connection.send({ text: 'ROLLBACK TO attempt' }, { text: 'RELEASE attempt' });
    try {
      const [, result] = await Promise.all([this.connection.send({ text: 'SAVEPOINT attempt' }), work()]);
      await (isKept ? this.connection.send({ text: 'RELEASE attempt' }) : undo());
      return result;
    } catch (error) {
      if (!isHindrance(error)) throw error;
      await undo();
      return error instanceof Hindered ? error : new Hindered(hindranceOf(error));
    }
  }
}

function isHindrance(error: unknown): error is Hindered | pg.DatabaseError {
  return error instanceof Hindered || (error instanceof pg.DatabaseError && !isConnectionLost(error));
}
