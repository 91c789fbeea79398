import { Readable } from 'node:stream';
import type { TokenKind } from '../../../core/contract/contract.js';
import { presentRecord } from '../../../core/decision/present.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { LogStore } from '../../../store/log/log-store.js';
import { RecordStore } from '../../../store/records/record-store.js';
import type { Providers } from '../../platform/current-tenant.js';

const pageRows = 500;

/** Runs a step with the tenant open. A slow reader does not keep it open in between. */
type InTenant = <T>(work: (tenant: Providers) => Promise<T>) => Promise<T>;

const lines = (values: readonly unknown[]): string =>
  values.map((value) => `${stringifyJson(value)}\n`).join('');

/**
 * A tenant's log and records, as JSON lines. The heading is read at once, so that a failure there is still an error
 * answer. A later one breaks the connection before the last line, so a cut file never looks whole.
 */
export async function exportTenant(name: string, viewer: TokenKind, inTenant: InTenant): Promise<Readable> {
  const { contract, head, signer } = await inTenant(async (tenant) => ({
    contract: await tenant.get(ContractStore).active(),
    head: await tenant.get(LogStore).head(),
    signer: tenant.get(Keyring).signer,
  }));

  async function* chunks(): AsyncGenerator<string> {
    const [checkpoint, keys] = [signer.checkpoint(head), signer.verifierKeys.map(({ key }) => key)];
    yield lines([{ type: 'tenant', format: 1, name, contract: contract.id, checkpoint, keys }]);
    for (let start = 0; start < head.size; start += pageRows) {
      const span = { start, end: Math.min(start + pageRows, head.size) };
      const leaves = await inTenant((tenant) => tenant.get(LogStore).leaves(span));
      yield lines(leaves.map((leaf) => ({ type: 'entry', leaf })));
    }
    let count = 0;
    for (const entity of contract.entities.values()) {
      for (let after: string | undefined, hasMore = true; hasMore;) {
        const page = await inTenant(async (tenant) => {
          const active = await tenant.get(ContractStore).active();
          if (active.id !== contract.id) throw new Error('A contract was published during an export.');
          return tenant.get(RecordStore).list(active, entity, true, { after, limit: pageRows });
        });
        yield lines(
          page.records.map((each) => ({ type: 'record', ...presentRecord(contract, each, viewer) })),
        );
        count += page.records.length;
        [after, hasMore] = [page.records.at(-1)?.id, page.hasMore];
      }
    }
    yield lines([{ type: 'end', entries: head.size, records: count }]);
  }
  return Readable.from(chunks(), { objectMode: false });
}
