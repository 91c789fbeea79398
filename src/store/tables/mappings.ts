import assert from 'node:assert';
import type pg from 'pg';
import type { Contract, TableName } from '../../core/contract/contract.js';
import type { Sender } from '../postgres/writer-connection.js';
import { hasCitus } from '../postgres/citus.js';
import { readCatalog } from './catalog.js';
import { stampSql } from './catalog-sql.js';
import { checkMapping } from './checks/check-mapping.js';
import { checkMoves } from './checks/moves.js';
import { checkRenames } from './checks/renames.js';
import { TablesDoNotFit } from './drift.js';
import type { Mapping } from './mapping.js';

/** For what the stamp does not cover, such as a role's attributes, an enum's labels or a table that is missing. */
const maxAgeMs = 5_000;

const noTables: Mapping = { tables: new Map(), problems: [] };

interface Known {
  readonly mapping: Mapping;
  readonly catalogJson: string;
  readonly oids: readonly number[];
  readonly stamp: string;
  readonly readAtMs: number;
}

/** It counts only for the reading of the catalog that these very `oids` came from. */
export interface Stamp {
  readonly oids: readonly number[];
  readonly text: string;
}

/** The mapping of each contract in use. While the catalog says the same, it stays the same object. */
export class Mappings {
  /** By a contract's entities, which its copies with a ledger or suspensions share. */
  readonly #known = new WeakMap<Contract['entities'], Known>();
  readonly #reading = new WeakMap<Contract['entities'], Promise<Mapping>>();

  constructor(
    private readonly pool: pg.Pool,
    private readonly ownSchema: string,
    private readonly tenant?: string,
  ) {}

  /** As last read. For a contract that `ContractStore` gave as active, or that `current` has seen. */
  of(contract: Contract): Mapping {
    const mapping = this.#known.get(contract.entities)?.mapping;
    assert(mapping ?? !hasTables(contract), "A contract's mapping is loaded before it is used.");
    return mapping ?? noTables;
  }

  /** Asks `current`'s question ahead of time, behind whatever has been sent on the connection. */
  async stampOn(connection: Sender, contract: Contract): Promise<Stamp | undefined> {
    const oids = this.#known.get(contract.entities)?.oids;
    if (!oids) return undefined;
    const [result] = await connection.send(stampQuery(oids));
    return { oids, text: (result?.rows[0] as { stamp: string }).stamp };
  }

  /** As the database stands now, or stood at `taken`. Unless something has changed, that takes one short query at most. */
  async current(contract: Contract, taken?: Stamp): Promise<Mapping> {
    if (!hasTables(contract)) return noTables;
    for (;;) {
      const known = this.#known.get(contract.entities);
      const isFresh = known && performance.now() - known.readAtMs < maxAgeMs;
      if (
        isFresh &&
        known.stamp === (taken?.oids === known.oids ? taken.text : await this.#stamp(known.oids))
      )
        return known.mapping;
      // A reading that is under way may have begun before the change.
      const earlier = this.#reading.get(contract.entities);
      if (!earlier) return this.#refresh(contract);
      await earlier;
    }
  }

  #refresh(contract: Contract): Promise<Mapping> {
    const { entities } = contract;
    const reading =
      this.#reading.get(entities) ?? this.#read(contract).finally(() => this.#reading.delete(entities));
    this.#reading.set(entities, reading);
    return reading;
  }

  /** Throws `TablesDoNotFit` unless the database can uphold `next` in the place of `previous`. */
  async admit(previous: Contract | undefined, next: Contract): Promise<void> {
    const mapping = await this.current(next);
    const errors = mapping.problems.filter(({ isWarning }) => !isWarning);
    if (previous && hasTables(previous))
      errors.push(
        ...checkMoves(previous, next, await readCatalog(this.pool, { tables: tablesOf(previous) })),
      );
    if (previous && errors.length === 0)
      errors.push(...(await checkRenames(this.pool, previous, next, mapping)));
    if (errors.length > 0) throw new TablesDoNotFit(next, errors);
  }

  async #read(contract: Contract): Promise<Mapping> {
    const known = this.#known.get(contract.entities);
    // The stamp comes first, so that a change during the reading shows in the next one.
    const stamp = await this.#stamp(known?.oids ?? []);
    const catalog = await readCatalog(this.pool, { tables: tablesOf(contract) });
    const catalogJson = JSON.stringify(catalog);
    const hasWorkers = this.tenant !== undefined && (await hasCitus(this.pool));
    const mapping =
      known?.catalogJson === catalogJson
        ? known.mapping
        : checkMapping(contract, { ...catalog, ownSchema: this.ownSchema, tenant: this.tenant, hasWorkers });
    const oids = catalog.relations.flatMap(({ oid, sources }) => [
      oid,
      ...sources.map((source) => source.oid),
    ]);
    this.#known.set(contract.entities, { mapping, catalogJson, oids, stamp, readAtMs: performance.now() });
    return mapping;
  }

  async #stamp(oids: readonly number[]): Promise<string> {
    const { rows } = await this.pool.query<{ stamp: string }>(stampQuery(oids));
    return rows[0]?.stamp ?? '';
  }
}

function stampQuery(oids: readonly number[]): pg.QueryConfig {
  return { name: 'catalog_stamp', text: stampSql, values: [oids] };
}

export function hasTables({ entities }: Contract): boolean {
  for (const { table } of entities.values()) if (table) return true;
  return false;
}

function tablesOf({ entities }: Contract): TableName[] {
  return [...entities.values()].flatMap(({ table }) => table ?? []);
}
