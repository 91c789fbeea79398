import { Injectable } from '@nestjs/common';
import { ReadTaint } from '../conversations/read-taint.js';
import type { Contract, Entity } from '../../../core/contract/contract.js';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import { presentRecord, type PresentedRecord } from '../../../core/decision/present.js';
import { among, inScope, intersect, scopeOf, type Scope } from '../../../core/decision/state/scope.js';
import { instantAt } from '../../../core/values/instant.js';
import { Cursors, invalidCursor, readPage, type Page } from '../../platform/page.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { RecordStore, type RecordPage } from '../../../store/records/record-store.js';
import { TableDrifted } from '../../../store/tables/drift.js';
import { filterNames, filterScope } from './filters.js';
import { readableEntity, requireReadableEntity } from './readable-entity.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { runQuery, type QueryAnswer } from '../../../core/query/run-query.js';
import type { JsonObject } from '../../../core/values/json.js';

/** Scope is applied in the database, so a record that the caller may not read never leaves it. */
@Injectable()
export class RecordReader {
  constructor(
    private readonly records: RecordStore,
    private readonly contracts: ContractStore,
    private readonly taint: ReadTaint,
    private readonly cursors: Cursors,
  ) {}

  async list(identity: Identity, entityName: string, query: object): Promise<Page<PresentedRecord>> {
    const contract = await this.contracts.active();
    const actor = actorOf(contract, identity);
    const entity = requireReadableEntity(contract, actor, entityName);
    const { limit, cursor, filters } = readPage(query, filterNames(entity));
    const place = this.cursors.read(cursor);
    if (place && (place.length !== 2 || place[0] !== entity.name)) throw invalidCursor();

    const scopes = [scopeOf(actor, entity.name, instantAt(Date.now())), filterScope(entity, filters)];
    const range = { after: place?.[1], limit };
    const { records, hasMore } = await this.#list(contract, entity, intersect(scopes), range);
    const items = records.map((record) => presentRecord(contract, record, actor.kind));
    await this.taint.note(identity, items);
    const last = hasMore ? records.at(-1) : undefined;
    return { items, next_cursor: last ? this.cursors.write([entity.name, last.id]) : null };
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
    const [record] = (await this.#list(contract, entity, intersect(scopes), { limit: 1 })).records;
    if (!record) throw notFound();
    const shown = presentRecord(contract, record, actor.kind);
    await this.taint.note(identity, [shown]);
    return shown;
  }

  /** Runs one of the contract's queries. */
  async query(identity: Identity, name: string, input: JsonObject): Promise<QueryAnswer> {
    const contract = await this.contracts.active();
    const run = runQuery(contract, actorOf(contract, identity), name, input, instantAt(Date.now()));
    const suspension = contract.suspensions?.find(({ actions }) => actions.includes(name));
    let step = run.next();
    while (!step.done) {
      const { entity, scope, range } = step.value;
      if (suspension) throw new ServiceError('table_drifted', suspension.diagnostic.message);
      step = run.next(await this.#list(contract, entity, scope, range));
    }
    if ('refusal' in step.value) throw new ServiceError(step.value.refusal, step.value.message);
    await this.taint.note(identity, step.value.items);
    return step.value;
  }

  /** Those of these records that exist now, and outside the scope. */
  async outOfScope(
    contract: Contract,
    entity: Entity,
    scope: Scope,
    ids: readonly string[],
  ): Promise<string[]> {
    const wanted = among({ field: 'id', domain: 'text' }, ids);
    const outside: string[] = [];
    for (let after: string | undefined, hasMore = ids.length > 0; hasMore;) {
      const page = await this.#list(contract, entity, wanted, { after, limit: ids.length });
      outside.push(...page.records.filter((record) => !inScope(scope, record)).map(({ id }) => id));
      [after, hasMore] = [page.records.at(-1)?.id, page.hasMore];
    }
    return outside;
  }

  #list(...query: Parameters<RecordStore['list']>): Promise<RecordPage> {
    return this.records.list(...query).catch((error: unknown) => {
      throw error instanceof TableDrifted ? new ServiceError('table_drifted', error.message) : error;
    });
  }
}

function notFound(): ServiceError {
  return new ServiceError('not_found', 'There is no such record, or this token may not read it.');
}
