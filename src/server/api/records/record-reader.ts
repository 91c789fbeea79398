import { Injectable } from '@nestjs/common';
import type { Entity } from '../../../core/contract/contract.js';
import { ReadTaint } from '../conversations/read-taint.js';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import type { StoredRecord } from '../../../core/decision/decision.js';
import { presentRecord, type PresentedRecord } from '../../../core/decision/present.js';
import { among, intersect, scopeOf, type Scope } from '../../../core/decision/state/scope.js';
import { instantAt } from '../../../core/values/instant.js';
import { invalidCursor, pageOf, readPage, type Page } from '../../platform/page.js';
import { limitWithinBytes } from '../../../store/postgres/byte-budget.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Database } from '../../../store/postgres/database.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { openVersion } from '../../../store/records/sealed-fields.js';
import { filterNames, filterScope } from './filters.js';
import { readableEntity, requireReadableEntity } from './readable-entity.js';
import { recordQuery, type RecordRange } from '../../../store/records/record-query.js';
import { ServiceError } from '../../platform/errors/service-error.js';

/** Scope is applied in the database, so a record that the caller may not read never leaves it. */
@Injectable()
export class RecordReader {
  constructor(
    private readonly database: Database,
    private readonly contracts: ContractStore,
    private readonly keyring: Keyring,
    private readonly taint: ReadTaint,
  ) {}

  async list(identity: Identity, entityName: string, query: object): Promise<Page<PresentedRecord>> {
    const contract = await this.contracts.active();
    const actor = actorOf(contract, identity);
    const entity = requireReadableEntity(contract, actor, entityName);
    const { limit, cursor, filters } = readPage(query, filterNames(entity));
    if (cursor && (cursor.length !== 2 || cursor[0] !== entity.name)) throw invalidCursor();

    const scopes = [scopeOf(actor, entity.name, instantAt(Date.now())), filterScope(entity, filters)];
    const records = await this.select(entity, scopes, { after: cursor?.[1], limit: limit + 1 });
    const page = pageOf(
      records,
      limitWithinBytes(records, 'data', limit),
      ({ id }) => [entity.name, id],
      (record) => presentRecord(contract, openVersion(this.keyring, contract, record), actor.kind),
    );
    await this.taint.note(identity, page.items);
    return page;
  }

  async get(identity: Identity, entityName: string, id: string): Promise<PresentedRecord> {
    const contract = await this.contracts.active();
    const actor = actorOf(contract, identity);
    const entity = readableEntity(contract, actor, entityName);
    if (!entity) throw notFound();

    const scopes = [
      among({ field: 'id', domain: 'text' }, [id]),
      scopeOf(actor, entity.name, instantAt(Date.now())),
    ];
    const [record] = await this.select(entity, scopes, { limit: 1 });
    if (!record) throw notFound();
    const shown = presentRecord(contract, openVersion(this.keyring, contract, record), actor.kind);
    await this.taint.note(identity, [shown]);
    return shown;
  }

  private async select(entity: Entity, scopes: Scope[], range: RecordRange): Promise<StoredRecord[]> {
    return (await this.database.pool.query<StoredRecord>(recordQuery(entity, intersect(scopes), range))).rows;
  }
}

function notFound(): ServiceError {
  return new ServiceError('not_found', 'There is no such record, or this token may not read it.');
}
