import type { Contract } from '../contract/contract.js';
import { CountersignError } from '../error.js';
import { leafFormat, type ContractLeaf } from '../log/leaf.js';
import type { ContractStore } from './contract-store.js';
import type { Database } from './database.js';
import { FitCheck, type Query } from './fit-check.js';
import type { Keyring } from './keyring.js';
import { LogTransaction } from './log-transaction.js';
import { droppedDraws, refitIndex, refitTotals } from './refit.js';
import { WriterConnection } from './writer-connection.js';

export interface ActivationRequest {
  readonly how: ContractLeaf['how'];
  readonly actor?: string;
  /** Throws to refuse. It is asked first, and again under the lock, with the contract then active. */
  readonly admit?: (active: Contract | undefined) => void;
  readonly dryRun?: boolean;
}

export interface Activation {
  /** `ignored`: it came from a folder, and `publish` has been used. */
  readonly outcome: 'activated' | 'unchanged' | 'ignored';
  readonly previous: string | null;
}

/** Makes a contract the one that every replica decides by, unless stored records would not fit it. */
export async function activateContract(
  { database, contracts, keyring }: { database: Database; contracts: ContractStore; keyring: Keyring },
  contract: Contract,
  request: ActivationRequest,
): Promise<Activation> {
  // With no earlier version to compare, or one that no longer compiles, every record is looked at.
  const compiled = (id: string | null): Promise<Contract | undefined> =>
    contracts.activeAs(id).catch((error: unknown) => {
      if (error instanceof CountersignError) return undefined;
      throw error;
    });
  const consider = async (query: Query, id: string | null): Promise<Standing> => {
    const active = await compiled(id);
    request.admit?.(active);
    const published = (await query("SELECT FROM activations WHERE how = 'publish' LIMIT 1")).length > 0;
    return { active, ...judge(id, contract, request, published) };
  };

  // Reading every record is the slow part, and writers carry on meanwhile.
  const read: Query = async (text, values) => (await database.pool.query(text, values)).rows as never[];
  const head = await database.prisma.logHead.findUniqueOrThrow({ where: { id: 1 } });
  const before = await consider(read, head.contract);
  if (!before.logged) return before.activation;
  await new FitCheck(read, keyring, before.active, contract).allRecords();
  if (request.dryRun) return before.activation;

  const connection = await WriterConnection.open(database);
  let now: Standing;
  try {
    const [transaction] = await LogTransaction.begin(connection);
    now = await consider(connection.query.bind(connection), transaction.contractId);
    if (now.logged) await replace(transaction, keyring, now.active, contract, request, head.size);
    await transaction.commit();
  } catch (error) {
    connection.destroy();
    throw error;
  }
  connection.release();
  if (now.activation.outcome === 'activated') contracts.remember(contract);
  return now.activation;
}

interface Standing {
  readonly active: Contract | undefined;
  readonly activation: Activation;
  readonly logged: boolean;
}

function judge(
  previous: string | null,
  contract: Contract,
  { how }: ActivationRequest,
  published: boolean,
): Omit<Standing, 'active'> {
  // The first publish is logged even if it changes nothing, since it ends the rule of the folder.
  if (previous === contract.id)
    return { activation: { outcome: 'unchanged', previous }, logged: how === 'publish' && !published };
  const ignored = published && (how === 'start' || how === 'watch');
  return { activation: { outcome: ignored ? 'ignored' : 'activated', previous }, logged: !ignored };
}

async function replace(
  transaction: LogTransaction,
  keyring: Keyring,
  previous: Contract | undefined,
  contract: Contract,
  { how, actor }: ActivationRequest,
  checkedLogSize: bigint,
): Promise<void> {
  const { connection, contractId, at } = transaction;
  const query = connection.query.bind(connection);
  await query('SET LOCAL statement_timeout = 0');
  const fit = new FitCheck(query, keyring, previous, contract);
  await fit.recordsChangedSince(checkedLogSize);
  await refitIndex(query, previous, contract);
  await fit.targetsDeletedSince(checkedLogSize);
  await refitTotals(query, previous, contract);

  transaction.rows.add('contracts', { id: contract.id, files: contract.files, created_at: at });
  const position = transaction.append({
    format: leafFormat,
    type: 'contract',
    at,
    contract: contract.id,
    previous: contractId,
    how,
    actor: actor ?? null,
  });
  await query('INSERT INTO activations (position, how, dropped_draws) VALUES ($1, $2, $3)', [
    position,
    how,
    JSON.stringify(droppedDraws(previous, contract)),
  ]);
}
