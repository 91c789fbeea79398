import { compileStoredContract } from '../../core/compile.js';
import type { Contract, SourceFile } from '../../core/contract/contract.js';
import { CountersignError } from '../../core/error.js';
import type { Database } from '../postgres/database.js';
import type { Sender } from '../postgres/writer-connection.js';
import { withDrift } from '../tables/drift.js';
import type { Mapping } from '../tables/mapping.js';
import { hasTables, Mappings, type Stamp } from '../tables/mappings.js';
import { ledgerOf } from './stored-ledger.js';
import { headSql } from '../postgres/log-head.js';
import { SharedRead } from '../postgres/shared-read.js';

const maxLoadedVersions = 8;

/** What the service knows of contracts beyond the database. */
export interface Installation {
  /** Suspends the actions that its settings make unsafe. */
  readonly restrict: (contract: Contract) => Contract;
  /** Is asked for a version whose stored text does not give its id. */
  readonly originalOf: (id: string) => Contract | undefined;
}

const unaided: Installation = { restrict: (contract) => contract, originalOf: () => undefined };

interface Head {
  readonly contract_id: string | null;
  readonly activation: string | null;
}

/** Stored contract versions, compiled once. */
export class ContractStore {
  readonly installation: Installation;
  readonly #database: Database;
  readonly #onChange: ((contract: Contract) => void) | undefined;
  readonly #loaded: Map<string, Contract>;
  readonly #head = new SharedRead<undefined, Head>(async () => {
    const { rows } = await this.#database.lookupPool.query<Head>(
      `SELECT contract_id, activation FROM ${headSql}`,
    );
    return rows[0] as Head;
  });
  #latest: Contract | undefined;
  #latestActivation: string | null = null;
  /** `stored` as it is in force while its tables are as `mapping` found them. */
  #checked: { stored: Contract; mapping: Mapping; contract: Contract } | undefined;

  /** `onChange` hears of each version that this replica comes to see as active, and again when its tables change. */
  constructor(
    database: Database,
    onChange?: (contract: Contract) => void,
    private readonly mappings = new Mappings(database.lookupPool, database.schema, database.tenant),
    /** Other tenants give the home tenant's store, so that a version is compiled once for all. */
    home: ContractStore | Installation = unaided,
  ) {
    this.installation = home instanceof ContractStore ? home.installation : home;
    this.#loaded = home instanceof ContractStore ? home.#loaded : new Map<string, Contract>();
    this.#onChange = onChange;
    this.#database = database;
  }

  /** The version last seen to be active. Another replica may have replaced it since. */
  get latest(): Contract | undefined {
    return this.#checked && this.#checked.stored === this.#latest ? this.#checked.contract : this.#latest;
  }

  async active(): Promise<Contract> {
    const head = await this.#database.clock.keep(this.#head.read(undefined));
    return this.activeAs(head.contract_id, head.activation);
  }

  /** Lets `activeAs` check the tables of that version with no round trip of its own. */
  stampOn(connection: Sender, contract: Contract): Promise<Stamp | undefined> {
    return this.mappings.stampOn(connection, contract);
  }

  /** The version that the log head names, with the ledger of that activation, and as its tables now stand. */
  async activeAs(id: string | null, activation: string | null, stamp?: Stamp): Promise<Contract> {
    const stored = await this.#storedAs(id, activation);
    if (!hasTables(stored)) return stored;
    const mapping = await this.mappings.current(stored, stamp);
    if (this.#checked?.stored !== stored || this.#checked.mapping !== mapping) {
      this.#checked = { stored, mapping, contract: withDrift(stored, mapping.problems) };
      this.#onChange?.(this.#checked.contract);
    }
    return this.#checked.contract;
  }

  async #storedAs(id: string | null, activation: string | null): Promise<Contract> {
    if (id === null) {
      throw new CountersignError(
        'no_contract',
        'This database has no contract yet. Start with --contracts DIR.',
      );
    }
    const current = (): Contract | undefined =>
      this.#latest?.id === id && this.#latestActivation === activation ? this.#latest : undefined;
    const known = current();
    if (known) return known;
    const version = await this.version(id);
    const ledger = await ledgerOf(this.#database, activation);
    await this.mappings.current(version);
    return current() ?? this.remember({ ...this.installation.restrict(version), ledger }, activation);
  }

  /** Any stored version, active or not. */
  async version(id: string): Promise<Contract> {
    return this.#known(id) ?? (await this.#load(id));
  }

  /** The files of a stored version, whether or not they still compile. */
  async files(id: string): Promise<readonly SourceFile[] | undefined> {
    const stored = await this.#database.prisma.contractVersion.findUnique({ where: { id } });
    return stored ? decodeFiles(stored.files) : undefined;
  }

  #known(id: string): Contract | undefined {
    return this.#latest?.id === id ? this.#latest : this.#loaded.get(id);
  }

  async #load(id: string): Promise<Contract> {
    const { files } = await this.#database.prisma.contractVersion.findUniqueOrThrow({ where: { id } });
    // Callers that waited together for the same version compile it once.
    const known = this.#known(id);
    if (known) return known;
    const compiled = compileStoredContract(decodeFiles(files));
    const stored = 'contract' in compiled ? compiled.contract : undefined;
    // The log vouches for the id alone. Whoever can write to the database can change the text.
    const contract = stored?.id === id ? stored : this.installation.originalOf(id);
    if (!contract) {
      const fault = stored ? 'was changed in the database: its text has another id' : 'does not compile';
      throw new CountersignError(
        'contract_unreadable',
        `The stored contract ${id} ${fault}. Start with --contracts DIR and the files that were activated, or with other files and --force-contracts.`,
      );
    }
    if (this.#loaded.size >= maxLoadedVersions) this.#loaded.clear();
    this.#loaded.set(id, contract);
    return contract;
  }

  remember(contract: Contract, activation: string | null): Contract {
    if (this.#latest?.id !== contract.id && !hasTables(contract)) this.#onChange?.(contract);
    this.#latest = contract;
    this.#latestActivation = activation;
    return contract;
  }
}

/** An item of `contracts.files`. */
interface StoredFile {
  readonly path: string;
  readonly text: string;
}

export function encodeFiles(files: readonly SourceFile[]): StoredFile[] {
  return files.map(({ path, text }) => ({ path, text }));
}

export function decodeFiles(stored: unknown): SourceFile[] {
  return (stored as StoredFile[]).map(({ path, text }) => ({ path, text }));
}
