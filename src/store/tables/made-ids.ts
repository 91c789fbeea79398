/** `decide()` gives a new record a random id. If the database makes another, that takes its place in the whole decision. */
import type { Decision, Write } from '../../core/decision/decision.js';
import { meterKey } from '../../core/decision/state/meter.js';
import { nothingStored, Tables, type Table } from '../../core/decision/state/state.js';
import type { Sender } from '../postgres/writer-connection.js';
import { Hindered } from './application-session.js';
import { refusal } from './refusals.js';

/** By stand-in: the id that the row got. */
export type MadeIds = ReadonlyMap<string, string>;

const usedSql = `SELECT FROM totals WHERE key = ANY ($1) UNION ALL SELECT FROM meter_readings WHERE meter = ANY ($1) LIMIT 1`;

/** The write's id only stands in for the one that its row gets. */
export function isIdOpen({ newIds }: Decision, { operation, id }: Write): boolean {
  return operation === 'create' && newIds?.includes(id) === true;
}

/** Whether anything but this write holds its id. */
export function isIdUsed({ writes, calls = [], metersOfNewIds }: Decision, write: Write): boolean {
  if (metersOfNewIds) return true;
  if (writes.length === 1 && calls.length === 0) return false;
  return JSON.stringify([writes.filter((other) => other !== write), calls]).includes(write.id);
}

/** Stand-ins are random, so no other text holds one. */
export function withIds<Value>(value: Value, ids: MadeIds): Value {
  if (ids.size === 0 || value === undefined) return value;
  let text = JSON.stringify(value);
  for (const [standIn, id] of ids) text = text.replaceAll(standIn, () => JSON.stringify(id).slice(1, -1));
  return JSON.parse(text) as Value;
}

/** Moves what was counted under a stand-in to the row's id. The rules took it that nothing was counted there before. */
export async function updatesWithIds(
  connection: Sender,
  { updates, metersOfNewIds }: Decision,
  ids: MadeIds,
): Promise<Tables> {
  const moved = new Tables();
  const newKeys: string[] = [];
  for (const table of Object.keys(nothingStored) as Table[]) {
    for (const [key, value] of updates.entries(table)) {
      const meter = table === 'meters' ? metersOfNewIds?.get(key) : undefined;
      const newKey = meter ? meterKey(meter.name, withIds(meter.values, ids)) : withIds(key, ids);
      if (newKey !== key) newKeys.push(newKey);
      moved.set(table, newKey, value);
    }
  }
  const [used] = newKeys.length > 0 ? await connection.send({ text: usedSql, values: [newKeys] }) : [];
  if (used?.rowCount)
    throw new Hindered(
      refusal('The new row has the id of an earlier one, under which a total or a limit has counted.'),
    );
  return moved;
}
