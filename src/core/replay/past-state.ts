import type { Contract } from '../contract/contract.js';
import type { Actor } from '../decision/actor.js';
import type { Held } from '../decision/approval/held.js';
import type { StoredRecord } from '../decision/decision.js';
import { limitOfReferrerIds } from '../decision/state/referrers.js';
import { mayRead } from '../decision/state/scope.js';
import {
  nothingStored,
  recordKey,
  State,
  type Freeze,
  type Loaded,
  type Table,
} from '../decision/state/state.js';
import { compareText } from '../expression/compare.js';
import type { Era, SplitRecord } from './era.js';
import type { PastRecords } from './past-records.js';
import { Lack, type Need, type PastRequest } from './past.js';
import type { UntoldReason } from './report.js';
import type { Totals } from './totals.js';
import type { Windows } from './windows.js';

/** What lasts from one replayed decision to the next. */
export interface World {
  readonly contract: Contract;
  readonly records: PastRecords;
  readonly totals: Totals;
  readonly windows: Windows;
  readonly freezes: Map<string, Freeze>;
  readonly held: Map<string, Held>;
  /** Who asked for the replay, and when, if sensitive values that they may not read must stay out of it. */
  readonly guarded: { readonly active: Contract; readonly caller: Actor; readonly now: string } | undefined;
}

/** The state of one attempt at one past decision. A key that it lacks reads as not loaded, and the cause is noted. */
export class PastState {
  readonly state = new State(this);
  readonly needs: Need[] = [];
  /** The first key that cannot be had. */
  obstacle: UntoldReason | undefined;
  /** Of the entries that wrote the records which were read. */
  readonly positionsRead: number[] = [];

  constructor(
    private readonly world: World,
    private readonly era: Era,
    private readonly request: PastRequest,
    private readonly nowMs: number,
  ) {}

  get<T extends Table>(table: T, key: string): Loaded[T] | undefined {
    const found = this.#find(table, key);
    if (!(found instanceof Lack)) return found as Loaded[T];
    if (typeof found.cause === 'string') this.obstacle ??= found.cause;
    else this.needs.push(found.cause);
    return undefined;
  }

  #find(table: Table, key: string): Loaded[Table] | Lack {
    const { totals, windows, freezes, held } = this.world;
    switch (table) {
      case 'records':
        return this.#record(key);
      case 'totals':
        return totals.get(key, this.era, this.request);
      case 'applicationDraws':
        return this.request.consulted?.get(table, key) ?? new Lack('rows');
      case 'referrers':
      case 'referrerIds':
        return this.#referrers(table, key);
      case 'meters':
      case 'pastMeters': {
        const [meter = '', edge] = key.split('/').reverse();
        if (windows.lacksStored(meter, this.nowMs)) return new Lack({ kind: 'meter', key: meter });
        return edge === undefined ? windows.latest(meter) : windows.at(meter, edge, this.nowMs);
      }
      case 'freezes':
        return freezes.get(key) ?? null;
      case 'held':
        return held.get(key) ?? null;
      // Whatever repeated a held or rejected proposal got no decision of its own, so none is replayed.
      case 'inboxes':
      case 'baselines':
      case 'lastWrites':
      case 'undos':
        return nothingStored[table];
    }
  }

  #record(key: string): StoredRecord | null | Lack {
    const cut = key.indexOf('/');
    const [name, id] = [key.slice(0, cut), key.slice(cut + 1)];
    const { contract, records } = this.world;
    const former = this.era.contract.entities.get(this.era.formerName(name) ?? '');
    if (contract.entities.get(name)?.table ?? former?.table) {
      const row = former && this.request.consulted?.get('records', recordKey(former.name, id));
      if (!former || row === undefined) return new Lack('rows');
      if (row && hidesSecrets(this.world, this.era, { ...row, clear: row.data, sealed: {} }))
        return new Lack('sensitive');
      const today = row && this.era.recordToday({ ...row, clear: row.data, sealed: {} });
      if (today === undefined) return new Lack('rows');
      const fields = [...(contract.entities.get(name)?.fields.keys() ?? [])];
      if (today && fields.some((field) => !this.era.formerField(name, field))) return new Lack('rows');
      return today && { entity: name, id, version: today.version, data: { ...today.clear, ...today.sealed } };
    }
    const version = records.version(key);
    if (version instanceof Lack) return version;
    if (version.record) this.positionsRead.push(version.position);
    return version.record && version.hidesSecrets ? new Lack('sensitive') : version.record;
  }

  #referrers(table: 'referrers' | 'referrerIds', key: string): number | readonly string[] | Lack {
    if (this.world.contract.entities.get(key.slice(0, key.indexOf('.')))?.table)
      return this.request.consulted?.get(table, key) ?? new Lack('rows');
    const list = this.world.records.referrers(table === 'referrers' ? key : key.replace(/>\d+=/, '='));
    if (list instanceof Lack) return list;
    if (table === 'referrers') return list.records.size;
    return [...list.records.keys()].sort(compareText).slice(0, limitOfReferrerIds(key));
  }
}

/** Whether a record has sensitive values that must stay out of the replay. The draft has no say in who may read it. */
export function hidesSecrets({ guarded }: World, era: Era, record: SplitRecord): boolean {
  if (!guarded) return false;
  const fields = era.contract.entities.get(record.entity)?.fields.values() ?? [];
  if (Object.keys(record.sealed).length === 0 && ![...fields].some(({ sensitive }) => sensitive))
    return false;
  const { active, caller, now } = guarded;
  const today = era.recordToday(record, active);
  return !today || caller.kind === 'agent' || !mayRead(caller, { ...today, data: today.clear }, now);
}
