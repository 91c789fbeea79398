import type { Contract } from '../../core/contract/contract.js';
import type { Diagnostic } from '../../core/contract/diagnostic.js';
import type { MigrationSummary } from '../../core/contract/evolution/summary.js';
import { formatDiagnostics } from '../../core/contract/format-diagnostics.js';
import { carry, type Carried } from '../../core/contract/ledger/carry.js';
import { emptyLedger, type Ledger, type Moment } from '../../core/contract/ledger/ledger.js';
import type { Restart } from '../../core/contract/ledger/restart.js';
import { Migration } from '../../core/decision/migration/migration.js';
import { CountersignError } from '../../core/error.js';
import { leafFormat, type ContractLeaf } from '../../core/log/leaf.js';
import { type ContractStore, encodeFiles } from './contract-store.js';
import type { Database } from '../postgres/database.js';
import type { RecordStore } from '../records/record-store.js';
import { newMigrationId } from '../records/staged-records.js';
import type { Staging } from '../records/staging.js';
import { LogTransaction } from '../transaction/log-transaction.js';
import { acceptRestarts, impliedLedger, ledgerOf } from './stored-ledger.js';
import { findHead, logSizeSql } from '../postgres/log-head.js';

export interface ActivationRequest {
  readonly how: ContractLeaf['how'];
  readonly actor?: string;
  /** Throws to refuse. It is given the contract that would be replaced. */
  readonly admit?: (active: Contract | undefined) => void;
  readonly dryRun?: boolean;
  /** The limits and anchors that may start from zero if their history cannot be carried, and roles to release. */
  readonly restart?: readonly string[];
  /** In a tenant's log: the home log's activation that this repeats, with the roles that are agents' there. */
  readonly follows?: { readonly position: number; readonly agentRoles: readonly string[] };
}

export interface Activation {
  /** `ignored`: it came from a folder, and `publish` has been used. */
  readonly outcome: 'activated' | 'unchanged' | 'ignored';
  readonly previous: string | null;
  readonly restarted: readonly Restart[];
  /** Absent if there was nothing to activate. */
  readonly summary?: MigrationSummary;
}

const releasedRole = 'A token that holds this former agent role is no longer an agent for that.';

/** A contract with actions that would have to be suspended is never activated anew. */
export class WouldBeSuspended extends CountersignError {
  readonly diagnostics: readonly Diagnostic[];

  constructor({ suspensions = [], files }: Contract) {
    const diagnostics = suspensions.map(({ diagnostic }) => diagnostic);
    super('invalid_contract', formatDiagnostics(diagnostics, files));
    this.diagnostics = diagnostics;
  }
}

export interface ActivationParts {
  readonly database: Database;
  readonly contracts: ContractStore;
  readonly records: RecordStore;
}

/**
 * Brings one log and its records to a contract, which every replica then decides by, unless stored records would
 * not fit it or what has been spent would be forgotten. After an interruption, the same call finishes the work.
 */
export async function activateContract(
  parts: ActivationParts,
  contract: Contract,
  request: ActivationRequest,
): Promise<Activation> {
  const restricted = parts.contracts.installation.restrict(contract);
  for (;;) {
    const activation = await attempt(parts, restricted, request);
    if (activation) return activation;
  }
}

/** `undefined` if another activation came in between, so that the records were readied from the wrong contract. */
async function attempt(
  parts: ActivationParts,
  contract: Contract,
  request: ActivationRequest,
): Promise<Activation | undefined> {
  const { database, contracts, records } = parts;
  const head = await readHead(database);
  // With no earlier version to compare, or one whose text cannot be used, every record is looked at.
  const active = await contracts.activeAs(head.contract, head.activation).catch((error: unknown) => {
    if (error instanceof CountersignError) return undefined;
    throw error;
  });
  request.admit?.(active);
  const settled = active ?? {
    ...contract,
    id: head.contract ?? '',
    ledger: await ledgerOf(database, head.activation),
  };
  await records.staged.settle(settled, 'all');

  const migration = new Migration(active, contract, request.how === 'publish');
  const before = await plan(database, head, migration, request);
  if (!before.carried) return before.activation;
  if (request.dryRun) {
    const { summary } = await records.stage(migration, undefined, head.now.position);
    return { ...before.activation, summary };
  }

  // Reading every record is the slow part, and writers carry on meanwhile.
  const id = newMigrationId(head.now.position);
  const progress = { mayHaveCommitted: false };
  try {
    const staging = await records.stage(migration, id, head.now.position);
    const switched = await LogTransaction.run(database, async (transaction) => {
      if (transaction.activation !== head.activation || transaction.contractId !== head.contract)
        return undefined;
      const result = await switchOver(transaction, parts, staging, request);
      progress.mayHaveCommitted = true;
      return result;
    });
    if (!switched?.activated) return switched?.activation;
    const { activated, position, activation } = switched;
    contracts.remember(activated, String(position));
    await records.staged.settle(activated, 'all');
    await records.staged.sweep(position);
    return { ...activation, summary: staging.summary };
  } finally {
    // What cannot be deleted now is swept after the next activation.
    if (!progress.mayHaveCommitted) await records.staged.discard(id).catch(() => undefined);
  }
}

/** What is done under the lock. */
async function switchOver(
  transaction: LogTransaction,
  { database, records }: ActivationParts,
  staging: Staging,
  request: ActivationRequest,
): Promise<{ activation: Activation; position: number; activated?: Contract }> {
  const { connection, size: position } = transaction;
  const { migration, id } = staging;
  const now = { position, at_ms: transaction.nowMs };
  const head = { contract: transaction.contractId, activation: transaction.activation, now };
  const { carried, activation } = await plan(database, head, migration, request);
  if (!carried) return { activation, position };

  await connection.query('SET LOCAL statement_timeout = 0');
  await staging.finish(connection.query.bind(connection), position);
  const staged = id && staging.hasRows ? { id, actor: request.actor ?? 'countersign' } : undefined;
  const ledger = { ...carried.ledger, ...(staged && { migration: staged }) };
  const activated = { ...migration.next, ledger };
  await logActivation(transaction, activated, ledger, request, activation, staging.summary);
  await records.refit(transaction, { migration, activated, position, backlogs: carried.backlogs });
  return { activation, position, activated };
}

async function readHead({ prisma, pastClock }: Database): Promise<Head> {
  const { contract, activation, size } = await findHead(prisma);
  const now = { position: Number(size), at_ms: (pastClock?.() ?? new Date()).getTime() };
  return { contract, activation: activation?.toString() ?? null, now };
}

interface Head {
  readonly contract: string | null;
  readonly activation: string | null;
  readonly now: Moment;
}

interface Plan {
  readonly activation: Activation;
  /** Absent if there is nothing to log. */
  readonly carried?: Carried;
}

async function plan(
  database: Database,
  head: Head,
  { previous: active, next: contract, renaming }: Migration,
  { how, restart = [], follows }: ActivationRequest,
): Promise<Plan> {
  const previous = head.contract;
  const isSame = previous === contract.id;
  const published = (await database.prisma.activation.count({ where: { how: 'publish' }, take: 1 })) > 0;
  const unlogged = {
    activation: { outcome: isSame ? 'unchanged' : 'ignored', previous, restarted: [] },
  } as const;
  if (published && (how === 'start' || how === 'watch')) return unlogged;
  // Another replica has brought the tenant this far, or further.
  if (
    follows &&
    (await database.prisma.activation.count({ where: { follows: { gte: follows.position } } })) > 0
  )
    return unlogged;
  if (contract.suspensions && !isSame && !follows) throw new WouldBeSuspended(contract);

  const carried = carry(
    await ledgerAt(database, head, active ?? contract, follows?.agentRoles),
    contract,
    head.now,
    restart,
    renaming,
  );
  // The first publish is logged even if it changes nothing, since from then on the contract folder is ignored.
  const endsFolderRule = how === 'publish' && !published;
  if (isSame && !endsFolderRule && !follows && carried.released.length === 0) return unlogged;
  const restarted = [
    ...(await acceptRestarts(database, carried, restart)),
    ...carried.released.map((name) => ({ name, reason: releasedRole })),
  ];
  return {
    carried,
    activation: { outcome: isSame ? 'unchanged' : 'activated', previous, restarted },
  };
}

async function ledgerAt(
  database: Database,
  { contract, activation }: Head,
  active: Contract,
  agentRoles: readonly string[] = [],
): Promise<Ledger> {
  // A token may be older than its tenant.
  if (contract === null) return { ...emptyLedger, agent_roles: agentRoles };
  return (await ledgerOf(database, activation)) ?? (await impliedLedger(database, active));
}

async function logActivation(
  transaction: LogTransaction,
  contract: Contract,
  ledger: Ledger,
  { how, actor, restart = [], follows }: ActivationRequest,
  { previous, restarted }: Activation,
  { changed }: MigrationSummary,
): Promise<void> {
  const { connection, at } = transaction;
  transaction.rows.add('contracts', { id: contract.id, files: encodeFiles(contract.files), created_at: at });
  const position = transaction.append({
    format: leafFormat,
    type: 'contract',
    at,
    contract: contract.id,
    previous,
    how,
    actor: actor ?? null,
    ...(restarted.length > 0 && { restarted: [...new Set(restarted.map(({ name }) => name))] }),
    ...(changed.length > 0 && { migrated: changed.map(({ entity, records }) => ({ entity, records })) }),
  });
  await connection.query(
    `WITH added AS (INSERT INTO activations (position, how, ledger, restart, follows) VALUES ($1, $2, $3, $4, $5))
     UPDATE log_head SET activation = $1 WHERE size = ${logSizeSql}`,
    [position, how, JSON.stringify(ledger), JSON.stringify(restart), follows?.position],
  );
}
