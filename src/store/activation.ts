import type { Contract } from '../contract/contract.js';
import { CountersignError } from '../error.js';
import { leafFormat } from '../log/leaf.js';
import type { ContractStore } from './contract-store.js';
import type { Database } from './database.js';
import { LogTransaction } from './log-transaction.js';
import { refit } from './refit.js';
import type { Unfit } from './stored-fit.js';
import { WriterConnection } from './writer-connection.js';

/** Makes a contract the one that every replica decides by, unless stored records would not fit it. */
export async function activateContract(
  database: Database,
  contracts: ContractStore,
  contract: Contract,
): Promise<void> {
  const connection = await WriterConnection.open(database);
  try {
    const [transaction] = await LogTransaction.begin(connection);
    if (transaction.contractId !== contract.id) await replace(transaction, contracts, contract);
    await transaction.commit();
  } catch (error) {
    connection.destroy();
    throw error;
  }
  connection.release();
  contracts.remember(contract);
}

async function replace(
  transaction: LogTransaction,
  contracts: ContractStore,
  contract: Contract,
): Promise<void> {
  const { connection, contractId, at } = transaction;
  // With no earlier version to compare, or one that no longer compiles, every record is looked at.
  const previous = await contracts.activeAs(contractId).catch((error: unknown) => {
    if (error instanceof CountersignError) return undefined;
    throw error;
  });
  await connection.query('SET LOCAL statement_timeout = 0');
  const unfit = await refit(connection, previous, contract);
  if (unfit.length > 0) throw new CountersignError('records_do_not_fit', describe(unfit));
  transaction.rows.add('contracts', { id: contract.id, files: contract.files, created_at: at });
  transaction.append({
    format: leafFormat,
    type: 'contract',
    at,
    contract: contract.id,
    previous: contractId,
  });
}

function describe(unfit: readonly Unfit[]): string {
  return [
    'The contract was not activated, because stored records would no longer fit it. For example:',
    ...unfit.map(({ entity, id, reason }) => `  ${entity} ${JSON.stringify(id)}: ${reason}`),
    'Change those records under the present contract first, or loosen the new one. An unrelated contract needs a database of its own.',
  ].join('\n');
}
