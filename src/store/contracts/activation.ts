import type { Contract } from '../../core/contract/contract.js';
import { formatDiagnostics } from '../../core/contract/format-diagnostics.js';
import { carry, type Carried } from '../../core/contract/ledger/carry.js';
import { emptyLedger, type Ledger, type Moment } from '../../core/contract/ledger/ledger.js';
import type { Restart } from '../../core/contract/ledger/restart.js';
import { CountersignError } from '../../core/error.js';
import { leafFormat, type ContractLeaf } from '../../core/log/leaf.js';
import { type ContractStore, encodeFiles } from './contract-store.js';
import type { Database } from '../postgres/database.js';
import type { RecordStore } from '../records/record-store.js';
import { LogTransaction } from '../transaction/log-transaction.js';
import { acceptRestarts, impliedLedger, ledgerOf } from './stored-ledger.js';

export interface ActivationRequest {
  readonly how: ContractLeaf['how'];
  readonly actor?: string;
  /** Throws to refuse. It is asked first, and again under the lock, with the contract then active. */
  readonly admit?: (active: Contract | undefined) => void;
  readonly dryRun?: boolean;
  /** The limits and anchors that may start from zero if their history cannot be carried, and roles to release. */
  readonly restart?: readonly string[];
}

export interface Activation {
  /** `ignored`: it came from a folder, and `publish` has been used. */
  readonly outcome: 'activated' | 'unchanged' | 'ignored';
  readonly previous: string | null;
  readonly restarted: readonly Restart[];
}

const releasedRole = 'A token that holds this former agent role is no longer an agent for that.';

/**
 * Makes a contract the one that every replica decides by, unless stored records would not fit it or
 * what has been spent would be forgotten.
 */
export async function activateContract(
  { database, contracts, records }: { database: Database; contracts: ContractStore; records: RecordStore },
  contract: Contract,
  request: ActivationRequest,
): Promise<Activation> {
  const consider = async (head: Head): Promise<Plan> => {
    // With no earlier version to compare, or one that no longer compiles, every record is looked at.
    const active = await contracts.activeAs(head.contract, head.activation).catch((error: unknown) => {
      if (error instanceof CountersignError) return undefined;
      throw error;
    });
    request.admit?.(active);
    return plan(database, head, active, contract, request);
  };

  // Reading every record is the slow part, and writers carry on meanwhile.
  const head = await database.prisma.logHead.findUniqueOrThrow({ where: { id: 1 } });
  const before = await consider({
    contract: head.contract,
    activation: head.activation?.toString() ?? null,
    now: { position: Number(head.size), at_ms: (database.pastClock?.() ?? new Date()).getTime() },
  });
  if (!before.carried) return before.activation;
  await records.checkFit(before.active, contract);
  if (request.dryRun) return before.activation;

  const [{ carried, activation }, position] = await LogTransaction.run(database, async (transaction) => {
    const position = transaction.size;
    const final = await consider({
      contract: transaction.contractId,
      activation: transaction.activation,
      now: { position, at_ms: transaction.nowMs },
    });
    if (final.carried) {
      const { backlogs, ledger } = final.carried;
      await records.refit(transaction, {
        previous: final.active,
        next: contract,
        checkedLogSize: head.size,
        backlogs,
      });
      await logActivation(transaction, contract, ledger, request, final.activation);
    }
    return [final, position] as const;
  });
  if (carried) contracts.remember({ ...contract, ledger: carried.ledger }, String(position));
  return activation;
}

interface Head {
  readonly contract: string | null;
  readonly activation: string | null;
  readonly now: Moment;
}

interface Plan {
  readonly active: Contract | undefined;
  readonly activation: Activation;
  /** Absent if there is nothing to log. */
  readonly carried?: Carried;
}

async function plan(
  database: Database,
  head: Head,
  active: Contract | undefined,
  contract: Contract,
  { how, restart = [] }: ActivationRequest,
): Promise<Plan> {
  const previous = head.contract;
  const isSame = previous === contract.id;
  const published = (await database.prisma.activation.count({ where: { how: 'publish' }, take: 1 })) > 0;
  const unlogged = {
    active,
    activation: { outcome: isSame ? 'unchanged' : 'ignored', previous, restarted: [] },
  } as const;
  if (published && (how === 'start' || how === 'watch')) return unlogged;
  if (contract.suspensions && !isSame) {
    const diagnostics = contract.suspensions.map(({ diagnostic }) => diagnostic);
    throw new CountersignError('invalid_contract', formatDiagnostics(diagnostics, contract.files));
  }

  const carried = carry(await ledgerAt(database, head, active ?? contract), contract, head.now, restart);
  // The first publish is logged even if it changes nothing, since from then on the contract folder is ignored.
  const endsFolderRule = how === 'publish' && !published;
  if (isSame && !endsFolderRule && carried.released.length === 0) return unlogged;
  const restarted = [
    ...(await acceptRestarts(database, carried, restart)),
    ...carried.released.map((name) => ({ name, reason: releasedRole })),
  ];
  return {
    active,
    carried,
    activation: { outcome: isSame ? 'unchanged' : 'activated', previous, restarted },
  };
}

async function ledgerAt(
  database: Database,
  { contract, activation }: Head,
  active: Contract,
): Promise<Ledger> {
  if (contract === null) return emptyLedger;
  return (await ledgerOf(database, activation)) ?? (await impliedLedger(database, active));
}

async function logActivation(
  transaction: LogTransaction,
  contract: Contract,
  ledger: Ledger,
  { how, actor }: ActivationRequest,
  { previous, restarted }: Activation,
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
  });
  await connection.query(
    `WITH added AS (INSERT INTO activations (position, how, ledger) VALUES ($1, $2, $3))
     UPDATE log_head SET activation = $1 WHERE id = 1`,
    [position, how, JSON.stringify(ledger)],
  );
}
