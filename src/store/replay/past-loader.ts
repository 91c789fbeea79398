import assert from 'node:assert';
import type { Contract, Entity, Field, Operation } from '../../core/contract/contract.js';
import { convert, earlierName } from '../../core/contract/evolution/renaming.js';
import { referencesIn } from '../../core/contract/references.js';
import type { StoredRecord } from '../../core/decision/decision.js';
import { epochsOf } from '../../core/decision/migration/former-names.js';
import { recordKey } from '../../core/decision/state/state.js';
import { referenceTerm, termsOf } from '../../core/decision/state/term.js';
import type { Leaf } from '../../core/log/leaf.js';
import type { Era } from '../../core/replay/era.js';
import { hidesSecrets, type World } from '../../core/replay/past-state.js';
import { Lack, type Need, type PastEntry, type PastWrite, type Version } from '../../core/replay/past.js';
import { own, type Value, type Values } from '../../core/values/value.js';
import type { Keyring } from '../keys/keyring.js';
import { splitData } from '../records/sealed-fields.js';
import { decodeRequest, type KeptRequest } from '../requests/request-format.js';
import { openRun } from '../requests/request-runs.js';
import type { EntryRow, History, VersionRow } from './history.js';

/** With more, the decisions that read the list are counted as untold. */
const maxReferrers = 20_000;
const keysPerQuery = 250;
const positionsPerScan = 20_000;

/** The records that once held a reference in one field, and lost it during the replayed span or since. */
interface FormerHolders {
  readonly byTerm: Map<string, string[]>;
  scannedUntil: number;
}

/** Opens the log's entries for a replay, and loads what it asks for as of the entry that it has reached. */
export class PastLoader {
  /** How many former references it remembers. */
  size = 0;
  readonly #formerHolders = new Map<Field, FormerHolders>();

  constructor(
    private readonly history: History,
    private readonly keyring: Keyring,
    private readonly world: World,
    /** That of the active contract, whose index of references is the only one there is. */
    private readonly present: Era,
    private readonly eraAt: (position: number) => Era | undefined,
    private readonly start: { readonly position: number; readonly readingsFromMs: number },
  ) {}

  async open(
    rows: readonly EntryRow[],
    era: Era,
    pause: () => Promise<void> | undefined,
  ): Promise<PastEntry[]> {
    const parsed = rows.map((row) => ({ ...row, leaf: JSON.parse(row.leaf) as Leaf }));
    const approvals = parsed.flatMap(({ position, leaf }) =>
      leaf.type === 'decision' && leaf.review && leaf.outcome === 'allowed'
        ? { position, decision: leaf.decision }
        : [],
    );
    const origins = approvals.length > 0 ? await this.history.origins(approvals) : [];
    const runs = await this.history.requests([...rows, ...origins].map(({ position }) => position));
    const texts = new Map(runs.flatMap((run) => openRun(this.keyring, run)));
    const requestAt = (position: number): KeptRequest | undefined => {
      const text = texts.get(position);
      return text === undefined ? undefined : decodeRequest(text);
    };
    const entries: PastEntry[] = [];
    for (const { position, leaf, writes, isPruned } of parsed) {
      await pause();
      const found = origins.find(({ approval }) => approval === position);
      const held = found && requestAt(found.position);
      entries.push({
        position,
        leaf,
        request: requestAt(position),
        origin: found &&
          held?.proposal && {
            ...held,
            proposal: (this.eraAt(found.position) ?? era).proposalToday(held.proposal),
          },
        writes: (writes ?? []).flatMap((row) => this.#writeOf(row, position, era) ?? []),
        lacksWrites: isPruned || (leaf.type === 'decision' && leaf.records.length > (writes?.length ?? 0)),
      });
    }
    return entries;
  }

  async load(needs: readonly Need[], position: number, era: Era): Promise<void> {
    const keysOf = (wanted: Need['kind']): string[] => [
      ...new Set(needs.flatMap(({ kind, key }) => (kind === wanted ? key : []))),
    ];
    await this.#loadRecords(keysOf('record'), position, era);
    for (const terms of chunks(keysOf('referrers'), keysPerQuery / 5))
      await this.#loadReferrers(terms, position, era);
    const { windows } = this.world;
    for (const meters of chunks(keysOf('meter'), keysPerQuery)) {
      const stored = await this.history.readings(meters, this.start.readingsFromMs, windows.storedUntilMs);
      meters.forEach((meter, at) => {
        windows.open(meter, stored[at] ?? []);
      });
    }
  }

  #writeOf(row: StoredRecord & { operation: Operation }, position: number, era: Era): PastWrite | undefined {
    const entity = era.nameToday(row.entity);
    if (entity === undefined) return undefined;
    const version = this.#versionOf(row, position, era);
    const after =
      row.operation === 'delete'
        ? { record: null, position, hidesSecrets: version?.hidesSecrets ?? false }
        : version;
    return {
      entity,
      id: row.id,
      isCreate: row.operation === 'create',
      after,
      data: version?.record?.data ?? {},
    };
  }

  #versionOf(row: StoredRecord, position: number, era: Era): Version | undefined {
    const split = splitData(this.keyring, row);
    const isHidden = hidesSecrets(this.world, era, { ...row, ...split });
    const today = era.recordToday({ ...row, ...split, ...(isHidden && { sealed: {} }) });
    if (!today) return undefined;
    const { entity, id, version, clear, sealed } = today;
    return {
      record: { entity, id, version, data: { ...clear, ...sealed } },
      position,
      hidesSecrets: isHidden,
    };
  }

  async #loadRecords(keys: readonly string[], position: number, era: Era): Promise<void> {
    for (const chunk of chunks(keys, keysPerQuery)) {
      const wanted = chunk.map((key) => {
        const cut = key.indexOf('/');
        const entity = era.formerName(key.slice(0, cut)) ?? '';
        return {
          entity,
          id: key.slice(cut + 1),
          since: era.namedSince(entity),
          until: era.namedUntil(entity),
        };
      });
      const rows = await this.history.versions(wanted, position);
      rows.forEach((row, at) => {
        const { last } = row;
        const none = { record: null, position: -1, hidesSecrets: false };
        const version =
          last && last.operation !== 'delete' ? this.#versionOf(last, last.position, era) : none;
        this.world.records.setVersion(chunk[at] ?? '', hasGap(row) ? undefined : version);
      });
    }
  }

  /** Whoever held a reference at that time holds it still, or has lost it since. Each such record is then read as it was. */
  async #loadReferrers(terms: readonly string[], position: number, era: Era): Promise<void> {
    const { contract, records } = this.world;
    const lists = terms.map((term) => ({ term, ...parseTerm(contract, term) }));
    const indexed = lists.map(({ entity, field, id, target }) => {
      const active = this.present.formerField(entity.name, field.name);
      const former = active?.entity.fields.get(active.name);
      if (!active || !former) return (field.bind ?? field.defaultValue) === undefined ? '' : undefined;
      const isIndexed = active.entity.indexedFields.includes(former) && !active.entity.table;
      return isIndexed
        ? referenceTerm(active.entity.name, former, { entity: this.present.formerName(target) ?? '', id })
        : undefined;
    });
    const holders = await this.history.holders(
      indexed.map((term) => term ?? ''),
      maxReferrers + 1,
    );
    // After the index is read, so that what loses a reference meanwhile is found in one or the other.
    const { size } = await this.history.head();
    const candidates: (string[] | undefined)[] = [];
    for (const [at, { term, entity, field }] of lists.entries()) {
      const former = (await this.#scanFormerHolders(entity, field, size)).get(term) ?? [];
      const ids = [...new Set([...(holders[at] ?? []), ...former])];
      candidates.push(
        indexed[at] === undefined || ids.length > maxReferrers
          ? undefined
          : ids.map((id) => recordKey(entity.name, id)),
      );
    }
    const isUnloaded = (key: string): boolean => {
      const version = records.version(key);
      return version instanceof Lack && typeof version.cause !== 'string';
    };
    await this.#loadRecords(
      candidates.flatMap((keys) => keys?.filter(isUnloaded) ?? []),
      position,
      era,
    );
    lists.forEach(({ term, entity }, at) => {
      const versions = candidates[at]?.map((key) => records.version(key));
      const known = versions?.flatMap((version) => (version instanceof Lack ? [] : version));
      const listed = known?.flatMap(({ record }): [string, Values][] =>
        record && termsOf(entity, record.data).includes(term) ? [[record.id, record.data]] : [],
      );
      records.setReferrers(term, listed && known?.length === versions?.length ? new Map(listed) : undefined);
    });
  }

  async #scanFormerHolders(entity: Entity, field: Field, end: number): Promise<Map<string, string[]>> {
    const holders = this.#formerHolders.get(field) ?? {
      byTerm: new Map<string, string[]>(),
      scannedUntil: this.start.position,
    };
    this.#formerHolders.set(field, holders);
    const epochs = epochsOf(this.world.contract, entity.name);
    for (const [at, { from, entity: name, conversions }] of epochs.entries()) {
      const stored = conversions.reduceRight<string | undefined>(
        (later, each) => later && earlierName(each, later),
        field.name,
      );
      const until = Math.min(end, epochs[at - 1]?.from ?? end);
      for (
        let start = Math.max(from, holders.scannedUntil);
        stored && start < until;
        start += positionsPerScan
      ) {
        for (const { id, value } of await this.history.formerValues(
          name,
          stored,
          start,
          Math.min(until, start + positionsPerScan),
        )) {
          const today = conversions.reduce<Record<string, Value>>((data, each) => convert(each, data), {
            [stored]: value,
          });
          for (const target of referencesIn(field.shape, own(today, field.name))) {
            const term = referenceTerm(entity.name, field, target);
            const ids = holders.byTerm.get(term) ?? [];
            if (ids.length <= maxReferrers) ids.push(id);
            holders.byTerm.set(term, ids);
            this.size += 1;
          }
        }
      }
    }
    holders.scannedUntil = end;
    return holders.byTerm;
  }
}

/** Whether a version between the two has been erased or pruned, so that `last` may not be the one of that time. */
function hasGap({ last, next }: VersionRow): boolean {
  if (!next) return false;
  if (!last || last.operation === 'delete') return next.operation !== 'create';
  return next.operation === 'create' || next.version !== last.version + 1;
}

/** The reverse of `referenceTerm`. */
function parseTerm(
  { entities }: Contract,
  term: string,
): { entity: Entity; field: Field; target: string; id: string } {
  const cut = term.indexOf('=');
  const [name = '', fieldName = '', target = ''] = term.slice(0, cut).split(/[.>]/);
  const entity = entities.get(name);
  const field = entity?.fields.get(fieldName);
  assert(entity && field, 'A term is made from a field of the contract.');
  return { entity, field, target, id: term.slice(cut + 1) };
}

function* chunks<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
