import { Injectable } from '@nestjs/common';
import { ReadTaint } from '../conversations/read-taint.js';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import { presentRecord, type PresentedRecord } from '../../../core/decision/present.js';
import { scopeOf } from '../../../core/decision/state/scope.js';
import { recordKey } from '../../../core/decision/state/state.js';
import { instantAt } from '../../../core/values/instant.js';
import { Cursors, invalidCursor, type Page } from '../../platform/page.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { ChangeStore, type ChangeKey, type ChangeRow } from '../../../store/records/change-store.js';
import { readableEntities, requireReadableEntity } from './readable-entity.js';
import { RecordReader } from './record-reader.js';
import type { Change, ChangesQuery } from './records.schemas.js';
import { ServiceError } from '../../platform/errors/service-error.js';

@Injectable()
export class ChangeFeed {
  constructor(
    private readonly changes: ChangeStore,
    private readonly contracts: ContractStore,
    private readonly records: RecordReader,
    private readonly taint: ReadTaint,
    private readonly cursors: Cursors,
  ) {}

  async list(identity: Identity, { limit, cursor, entity: wanted }: ChangesQuery): Promise<Page<Change>> {
    const contract = await this.contracts.active();
    const actor = actorOf(contract, identity);
    const entities =
      wanted === undefined
        ? readableEntities(contract, actor)
        : [requireReadableEntity(contract, actor, wanted)];

    const now = instantAt(Date.now());
    const scopes = new Map(entities.map(({ name }) => [name, scopeOf(actor, name, now)]));
    const place = this.cursors.read(cursor);
    const after = place && keyOf(place);
    const { changes, next, isCursorPruned } = await this.changes.list(contract, scopes, { after, limit });
    if (isCursorPruned)
      throw new ServiceError(
        'cursor_pruned',
        'Changes after this cursor have been pruned. Read the records again, and follow the feed from its start.',
      );
    // An application may have given a row to someone else since its last change in the log.
    const hidden = new Set<string>();
    for (const entity of entities) {
      const scope = scopes.get(entity.name) ?? false;
      if (!entity.table || scope === true) continue;
      const ids = changes.filter((row) => row.entity === entity.name).map(({ id }) => id);
      for (const id of await this.records.outOfScope(contract, entity, scope, ids))
        hidden.add(recordKey(entity.name, id));
    }
    const items = changes
      .filter((row) => !hidden.has(recordKey(row.entity, row.id)))
      .map((row) =>
        presentChange(row, this.cursors.write(cursorOf(row)), presentRecord(contract, row, actor.kind)),
      );
    await this.taint.note(identity, items);
    return { items, next_cursor: next ? this.cursors.write(cursorOf(next)) : null };
  }
}

function presentChange(row: ChangeRow, cursor: string, record: PresentedRecord): Change {
  return {
    cursor,
    decision: row.decision,
    at: row.at.toISOString(),
    operation: row.operation,
    erased: row.erased,
    undo: row.is_undo || undefined,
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
