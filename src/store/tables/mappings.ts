import assert from 'node:assert';
import type { Contract } from '../../core/contract/contract.js';
import { readCatalog, type Queryable } from './catalog.js';
import { resolveMapping, type Mapping } from './mapping.js';

const noTables: Mapping = { tables: new Map(), problems: [] };

/** The mapping of each contract in use, as the catalog stood when it was last read. */
export class Mappings {
  /** By a contract's entities, which its copies with a ledger or suspensions share. */
  readonly #known = new WeakMap<Contract['entities'], Mapping>();

  constructor(private readonly client: Queryable) {}

  /** For a contract that `ContractStore` gave as active, or that `refresh` has seen. */
  of(contract: Contract): Mapping {
    const mapping = this.#known.get(contract.entities);
    assert(mapping ?? !hasTables(contract), "A contract's mapping is loaded before it is used.");
    return mapping ?? noTables;
  }

  /** Reads the catalog again. */
  async refresh(contract: Contract): Promise<Mapping> {
    if (!hasTables(contract)) return noTables;
    const tables = [...contract.entities.values()].flatMap(({ table }) => table ?? []);
    const mapping = resolveMapping(contract, await readCatalog(this.client, { tables }));
    this.#known.set(contract.entities, mapping);
    return mapping;
  }
}

export function hasTables({ entities }: Contract): boolean {
  return [...entities.values()].some(({ table }) => table);
}
