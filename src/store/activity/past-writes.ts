import type pg from 'pg';
import type { Contract } from '../../core/contract/contract.js';
import { changeFrom, pastRenamings } from '../../core/contract/evolution/renaming.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import { convertData } from '../../core/decision/migration/migrate-record.js';
import { recordKey } from '../../core/decision/state/state.js';
import { isSameRow } from '../../core/decision/undo/conflicts.js';
import { historyKey, type PastWrite } from '../../core/decision/undo/history.js';
import type { DecisionLeaf, LoggedWrite } from '../../core/log/leaf.js';
import type { Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';
import { splitData, versionToday } from '../records/sealed-fields.js';
import { lastVersionSql, openColumns, versionJson, type VersionRow } from './history-rows.js';

export interface Entry {
  readonly position: number;
  readonly leaf: DecisionLeaf;
}

/** What the leaf says of it holds even where its versions are lost. */
export interface EntryWrite extends PastWrite, Pick<LoggedWrite, 'operation' | 'version'> {}

interface Sought {
  readonly position: number;
  /** Under today's name. `undefined` if another entity has taken its own. */
  readonly entity: string | undefined;
  readonly first: LoggedWrite & { readonly ordinal: number };
  readonly last: LoggedWrite & { readonly ordinal: number };
}

interface Found {
  readonly first: (VersionRow & { readonly before: Values | null }) | null;
  readonly last: VersionRow | null;
  readonly previous: VersionRow | null;
  readonly decided: VersionRow | null;
}

const atSql = (ordinal: string, value: string): string =>
  `(SELECT ${value} FROM changes WHERE position = sought.at AND ordinal = sought.${ordinal})`;

const versionsSql = `SELECT ${atSql('first', `${versionJson}::jsonb || jsonb_build_object('before', before)`)} AS first,
    ${atSql('last', versionJson)} AS last,
    (SELECT ${versionJson} FROM (${lastVersionSql('sought.key', { withMigrations: true })}) AS found) AS previous,
    (SELECT ${versionJson} FROM (${lastVersionSql('sought.key', { withMigrations: false })}) AS found) AS decided
  FROM json_to_recordset($1) AS sought (place int, at bigint, first smallint, last smallint, key text) ORDER BY place`;

/** By position: what each entry did to each of its records. */
export async function loadPastWrites(
  pool: pg.Pool,
  keyring: Keyring,
  contract: Contract,
  entries: readonly Entry[],
): Promise<Map<number, EntryWrite[]>> {
  const writes = new Map(entries.map(({ position }): [number, EntryWrite[]] => [position, []]));
  const sought = entries.flatMap((entry) => recordsOf(contract, entry));
  if (sought.length === 0) return writes;
  const wanted = sought.map(({ position, entity, first, last }, place) => ({
    place,
    at: position,
    first: first.ordinal,
    last: last.ordinal,
    key: entity === undefined ? '[]' : historyKey(contract, { entity, id: first.id }, position),
  }));
  const { rows } = await pool.query<Found>(versionsSql, [JSON.stringify(wanted)]);
  sought.forEach((each, place) => {
    const found = rows[place];
    if (found) writes.get(each.position)?.push(writeOf(keyring, contract, each, found));
  });
  return writes;
}

/** A record that was made and deleted again is left out. A deleted one takes the place of its last write. */
function recordsOf(contract: Contract, { position, leaf }: Entry): Sought[] {
  const records = new Map<string, Sought>();
  leaf.records.forEach((logged, ordinal) => {
    const [key, last] = [recordKey(logged.entity, logged.id), { ...logged, ordinal }];
    const first = records.get(key)?.first ?? last;
    if (last.operation === 'delete') records.delete(key);
    records.set(key, {
      position,
      entity: nameToday(contract, 'entities', logged.entity, position),
      first,
      last,
    });
  });
  return [...records.values()].filter(
    ({ first, last }) => first.operation !== 'create' || last.operation !== 'delete',
  );
}

/** What an entity or a named action of that log position is called now. */
export function nameToday(
  contract: Contract,
  kind: 'entities' | 'actions',
  name: string,
  position: number,
): string | undefined {
  return pastRenamings(contract).reduce<string | undefined>(
    (known, renaming) =>
      known === undefined || renaming.position < position ? known : changeFrom(renaming[kind], known)?.to,
    name,
  );
}

function writeOf(keyring: Keyring, contract: Contract, sought: Sought, found: Found): EntryWrite {
  const { first, last, previous, decided } = found;
  const [isNew, isGone] = [sought.first.operation === 'create', sought.last.operation === 'delete'];
  const known = {
    entity: sought.entity ?? sought.first.entity,
    id: sought.first.id,
    operation: isNew ? 'create' : isGone ? 'delete' : 'update',
    version: sought.last.version,
    standsFor: last?.stands_for ?? '',
    before: null,
    after: null,
  } as const;
  const entity = contract.entities.get(sought.entity ?? '');
  if (!entity) return { ...known, lost: 'contract' };
  if (!first || !last) return { ...known, lost: 'not_kept' };

  const dataOf = (row: VersionRow): Values => versionToday(keyring, contract, row, row.position)?.data ?? {};
  const after = isGone ? null : dataOf(last);
  const earlier = isNew ? null : versionBefore(first, previous);
  if (earlier === undefined) return { ...known, after, lost: 'not_kept' };
  const before = earlier && dataOf(earlier);
  if (earlier && hidesField(keyring, contract, earlier)) return { ...known, before, after, lost: 'contract' };

  const left = decided && decided.operation !== 'delete' ? dataOf(decided) : null;
  const isContinuous =
    before && left
      ? !entity.table || isSameRow(entity, left, before, decided?.is_older === true)
      : !before && !left;
  const columns = openColumns(keyring, first);
  const isCreate = first.operation === 'create';
  return {
    ...known,
    before,
    after,
    follows: isContinuous ? decided?.stands_for : undefined,
    columns: isCreate ? undefined : columns,
    created: isCreate && columns ? { version: first.version, hashes: columns } : undefined,
  };
}

/** `undefined` if it is no longer kept. */
function versionBefore(
  first: NonNullable<Found['first']>,
  previous: VersionRow | null,
): VersionRow | undefined {
  if (first.operation === 'delete') return first;
  if (first.before) return { ...first, data: first.before };
  return previous && previous.operation !== 'delete' && previous.version === first.version - 1
    ? previous
    : undefined;
}

/** It holds a sealed value for a field that is no longer sensitive, and such a value is never opened. */
function hidesField(keyring: Keyring, contract: Contract, row: StoredRecord & { position: number }): boolean {
  let { sealed } = splitData(keyring, row);
  let { entity } = row;
  for (const renaming of pastRenamings(contract)) {
    const change = renaming.position < row.position ? undefined : changeFrom(renaming.entities, entity);
    if (change) [entity, sealed] = [change.to, convertData(change.conversion, sealed)];
  }
  const fields = contract.entities.get(entity)?.fields;
  return Object.keys(sealed).some((name) => fields?.has(name) && !fields.get(name)?.sensitive);
}
