import type { Contract, Entity } from '../../core/contract/contract.js';
import { changeFrom, pastRenamings } from '../../core/contract/evolution/renaming.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import { convertData } from '../../core/decision/migration/migrate-record.js';
import { recordKey } from '../../core/decision/state/state.js';
import type { Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';

/** Holds all of a row's sensitive values. No field can have this name. */
const sealedKey = '$sealed';
/** Without padding, the length would tell `true` from `false`. */
const paddingBytes = 128;

type Row = Pick<StoredRecord, 'entity' | 'id' | 'data'>;

const namesByEntity = new WeakMap<Entity, readonly string[]>();

export function sensitiveNames(entity: Entity | undefined): readonly string[] {
  if (!entity) return [];
  let names = namesByEntity.get(entity);
  if (!names) {
    names = [...entity.fields.values()].filter(({ sensitive }) => sensitive).map(({ name }) => name);
    namesByEntity.set(entity, names);
  }
  return names;
}

export function ordinaryData(contract: Contract, { entity, data }: Row): Values {
  const names = sensitiveNames(contract.entities.get(entity));
  return names.length === 0 ? data : only(data, (name) => !names.includes(name));
}

/** Of data as it is stored. */
export function ordinaryPart(stored: Values): Values {
  return only(stored, (name) => name !== sealedKey);
}

/** A record's data as `records` and `changes` hold it. */
export function sealData(keyring: Keyring, contract: Contract, row: Row): Values {
  const names = sensitiveNames(contract.entities.get(row.entity));
  if (!names.some((name) => Object.hasOwn(row.data, name))) return row.data;
  const text = JSON.stringify(only(row.data, (name) => names.includes(name)));
  const padding = ' '.repeat(paddingBytes - (Buffer.byteLength(text) % paddingBytes));
  return { ...ordinaryData(contract, row), [sealedKey]: keyring.seal(labelOf(row), text + padding) };
}

/** What a stored row holds in the clear, and what it holds sealed. */
export function splitData(keyring: Keyring, row: Row): { clear: Values; sealed: Values } {
  const { [sealedKey]: sealed, ...clear } = row.data;
  if (typeof sealed !== 'string') return { clear, sealed: {} };
  return { clear, sealed: JSON.parse(keyring.unseal(labelOf(row), sealed)) as Values };
}

/** A row of `records`, for deciding on. */
export function openRecord(keyring: Keyring, row: StoredRecord): StoredRecord {
  if (!(sealedKey in row.data)) return row;
  const { clear, sealed } = splitData(keyring, row);
  return { ...row, data: { ...clear, ...sealed } };
}

/** A row of any age, for showing. What was sealed never comes back as an ordinary field of the same name. */
export function openVersion(keyring: Keyring, contract: Contract, row: StoredRecord): StoredRecord {
  if (!(sealedKey in row.data)) return row;
  const names = sensitiveNames(contract.entities.get(row.entity));
  const { clear, sealed } = splitData(keyring, row);
  return { ...row, data: { ...clear, ...only(sealed, (name) => names.includes(name)) } };
}

/** A row of `changes` at this log position, for showing under today's names. `undefined` if another entity has taken its entity's. */
export function versionToday(
  keyring: Keyring,
  contract: Contract,
  row: StoredRecord,
  position: number,
): StoredRecord | undefined {
  let { clear, sealed } = splitData(keyring, row);
  let { entity } = row;
  for (const renaming of pastRenamings(contract)) {
    if (renaming.position < position) continue;
    const change = changeFrom(renaming.entities, entity);
    if (!change) return undefined;
    [entity, clear, sealed] = [
      change.to,
      convertData(change.conversion, clear),
      convertData(change.conversion, sealed),
    ];
  }
  const names = sensitiveNames(contract.entities.get(entity));
  const { id, version } = row;
  return { entity, id, version, data: { ...clear, ...only(sealed, (name) => names.includes(name)) } };
}

function labelOf({ entity, id }: Row): string {
  return `record ${recordKey(entity, id)}`;
}

function only(data: Values, isKept: (name: string) => boolean): Values {
  return Object.fromEntries(Object.entries(data).filter(([name]) => isKept(name)));
}
