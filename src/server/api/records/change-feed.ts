import { Injectable } from '@nestjs/common';
import type { Operation } from '../../../core/contract/contract.js';
import { ReadTaint } from '../conversations/read-taint.js';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import { presentRecord, type PresentedRecord } from '../../../core/decision/present.js';
import { scopeOf } from '../../../core/decision/state/scope.js';
import { instantAt } from '../../../core/values/instant.js';
import { encodeCursor, invalidCursor, pageOf, readPage, type Page } from '../../platform/page.js';
import { limitWithinBytes } from '../../../store/postgres/byte-budget.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Database } from '../../../store/postgres/database.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { openVersion } from '../../../store/records/sealed-fields.js';
import {
  changeQuery,
  horizonQuery,
  maxOrdinal,
  type ChangeKey,
  type ChangeRow,
} from '../../../store/records/change-query.js';
import { readableEntities, requireReadableEntity } from './readable-entity.js';

export interface Change extends PresentedRecord {
  /** Resumes the feed after this change. */
  readonly cursor: string;
  readonly decision: string;
  readonly at: string;
  readonly operation: Operation;
}

@Injectable()
export class ChangeFeed {
  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
    private readonly keyring: Keyring,
    private readonly taint: ReadTaint,
  ) {}

  async list(identity: Identity, query: object): Promise<Page<Change>> {
    const contract = await this.contracts.active();
    const actor = actorOf(contract, identity);
    const { limit, cursor, filters } = readPage(query, ['entity']);
    const wanted = filters.get('entity');
    const entities =
      wanted === undefined
        ? readableEntities(contract, actor)
        : [requireReadableEntity(contract, actor, wanted)];

    const now = instantAt(Date.now());
    const scopes = new Map(entities.map(({ name }) => [name, scopeOf(actor, name, now)]));
    const after = cursor && keyOf(cursor);
    const { pool } = this.database;
    const [horizon] = (await pool.query<{ until: string; more: boolean }>(horizonQuery(after))).rows;
    if (!horizon) return { items: [], next_cursor: null };
    const { until, more } = horizon;
    const { rows } = await pool.query<ChangeRow>(changeQuery(scopes, { after, until, limit: limit + 1 }));
    const page = pageOf(rows, limitWithinBytes(rows, 'data', limit), cursorOf, (row) =>
      presentChange(row, presentRecord(contract, openVersion(this.keyring, contract, row), actor.kind)),
    );
    await this.taint.note(identity, page.items);
    if (page.next_cursor !== null || !more) return page;
    return { ...page, next_cursor: encodeCursor(cursorOf({ position: until, ordinal: maxOrdinal })) };
  }
}

function presentChange(row: ChangeRow, record: PresentedRecord): Change {
  return {
    cursor: encodeCursor(cursorOf(row)),
    decision: row.decision,
    at: row.at.toISOString(),
    operation: row.operation,
    ...record,
  };
}

function cursorOf({ position, ordinal }: ChangeKey): string[] {
  return [position, String(ordinal)];
}

// The digit counts keep both parts within their columns' types.
function keyOf([position = '', ordinal = '', ...rest]: readonly string[]): ChangeKey {
  if (!/^\d{1,18}$/.test(position) || !/^\d{1,5}$/.test(ordinal) || rest.length > 0) throw invalidCursor();
  return { position, ordinal: Number(ordinal) };
}
