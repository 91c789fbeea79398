import type { Contract, Entity } from '../../core/contract/contract.js';
import type { StoredRecord, Write } from '../../core/decision/decision.js';
import type { Migration } from '../../core/decision/migration/migration.js';
import type { Scope } from '../../core/decision/state/scope.js';
import { maxReferrersCounted, recordKey } from '../../core/decision/state/state.js';
import { termsOf } from '../../core/decision/state/term.js';
import type { Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';
import { limitWithinBytes } from '../postgres/byte-budget.js';
import type { Database } from '../postgres/database.js';
import { findHead } from '../postgres/log-head.js';
import { largeLookup, smallLookup, type Lookup } from '../postgres/lookup.js';
import type { Query } from '../postgres/writer-connection.js';
import type { Commit } from '../transaction/commit.js';
import type { LogTransaction } from '../transaction/log-transaction.js';
import { indexKeysOf } from './index-keys.js';
import { recordQuery } from './record-query.js';
import type { ContractChange, RecordPage, RecordRange, RecordStore, RecordWriter } from './record-store.js';
import { refitTotals } from './refit.js';
import { openRecord, openVersion, sealData } from './sealed-fields.js';
import { sortedQuery } from './sorted-query.js';
import { StagedRecords, type Wanted } from './staged-records.js';
import { Staging } from './staging.js';

const maxCatchUpRounds = 8;
const fewRecords = 100;

const referrers = smallLookup('referrers', {
  select: `SELECT to_json(count(*)) FROM
    (SELECT FROM record_terms WHERE term = wanted.key LIMIT ${maxReferrersCounted}) AS referrers`,
  absent: 0,
  isCacheable: false,
});

const referrerIds = smallLookup<readonly string[]>('referrerIds', {
  select: `SELECT json_agg(id) FROM (
    SELECT id FROM record_terms WHERE term = regexp_replace(wanted.key, '>[0-9]+=', '=')
    ORDER BY id LIMIT substring(wanted.key FROM '>([0-9]+)=')::int) AS referrers`,
  absent: [],
  isCacheable: false,
});

/** What a batch does to one record. */
interface NetWrite {
  readonly before: Values | undefined;
  readonly last: Write;
}

/**
 * Records in Countersign's own tables: `records`, and its index `record_terms`. Only the holder of the
 * log's lock writes them, so they need no locks of their own and can be cached.
 */
export class OwnRecords implements RecordStore {
  readonly staged: StagedRecords;
  readonly #records: Lookup<StoredRecord | null>;

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {
    this.staged = new StagedRecords(database, keyring);
    this.#records = largeLookup('records', {
      row: `records ON entity = split_part(wanted.key, '/', 1) AND id = substr(wanted.key, strpos(wanted.key, '/') + 1)`,
      size: 'size',
      value: `json_build_object('entity', entity, 'id', id, 'version', version, 'data', data)`,
      open: (row: StoredRecord) => openRecord(keyring, row),
      isCacheable: true,
    });
  }

  recordLookup(): Lookup<StoredRecord | null> {
    return this.#records;
  }

  referrerLookup(): Lookup<number> {
    return referrers;
  }

  referrerIdsLookup(): Lookup<readonly string[]> {
    return referrerIds;
  }

  sharedReader(): undefined {
    return undefined;
  }

  async list(contract: Contract, entity: Entity, scope: Scope, range: RecordRange): Promise<RecordPage> {
    if (this.staged.mayBePending(contract))
      await this.staged.settle(contract, wantedFor(entity, scope, range));
    const limit = range.limit + 1;
    const query = range.by
      ? sortedQuery(entity, scope, range.by, limit)
      : recordQuery(entity, scope, { ...range, limit });
    const { rows } = await this.database.pool.query<StoredRecord & { term?: string }>(query);
    const page = rows.slice(0, limitWithinBytes(rows, 'data', range.limit));
    return {
      records: page.map((row) => openVersion(this.keyring, contract, row)),
      hasMore: rows.length > page.length,
      resume: range.by && page.slice(-1).flatMap(({ term = '', id }) => [term, id]),
    };
  }

  /** These tables refuse and alter nothing, so only each record's net change is written, with the commit. */
  writer({ rows }: LogTransaction, contract: Contract): RecordWriter {
    const net = new Map<string, NetWrite>();
    return {
      write(decision) {
        for (const write of decision.dryRun ? [] : decision.writes) {
          const key = recordKey(write.entity, write.id);
          net.set(key, { before: (net.get(key) ?? write).before, last: write });
        }
        return Promise.resolve({ kind: 'stored', decision });
      },
      finish: () => {
        for (const write of net.values()) this.#addRows(rows, contract, write);
        return Promise.resolve(new Map());
      },
    };
  }

  async stage(migration: Migration, id: string | undefined, logSize: number): Promise<Staging> {
    const query: Query = async (text, values) =>
      (await this.database.pool.query(text, values)).rows as never[];
    const staging = new Staging(this.keyring, migration, id, logSize);
    await staging.stageAll(query);
    // Each round has only the writes made during the last, so little is left for the lock.
    for (let round = 0; id && round < maxCatchUpRounds; round++) {
      const { size } = await findHead(this.database.prisma);
      if ((await staging.catchUp(query, Number(size))) < fewRecords) break;
    }
    return staging;
  }

  refit(transaction: LogTransaction, change: ContractChange): Promise<void> {
    const { connection } = transaction;
    return refitTotals(connection.query.bind(connection), change, (entity) =>
      this.staged.settleWithin(transaction, change.activated, { entity }),
    );
  }

  #addRows(rows: Commit, contract: Contract, { before, last }: NetWrite): void {
    const { entity, id, version } = last;
    const after = last.operation === 'delete' ? undefined : last.data;
    if (after) {
      const data = sealData(this.keyring, contract, last);
      rows.add(before ? 'changedRecords' : 'newRecords', { entity, id, version, data });
    } else if (before) rows.add('goneRecords', { entity, id });

    const declared = contract.entities.get(entity);
    const oldTerms = new Set(declared && before && termsOf(declared, before));
    const newTerms = new Set(declared && after && termsOf(declared, after));
    for (const term of newTerms) if (!oldTerms.has(term)) rows.add('newTerms', { term, id });
    for (const term of oldTerms) if (!newTerms.has(term)) rows.add('goneTerms', { term, id });
  }
}

function wantedFor(entity: Entity, scope: Scope, { by }: RecordRange): Wanted {
  const keys = indexKeysOf(entity, scope);
  if (!keys || by) return { entity: entity.name };
  return { keys: keys.ids.map((id) => recordKey(entity.name, id)), terms: keys.terms };
}
