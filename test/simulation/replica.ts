import { compileContract } from '../../src/core/compile.js';
import type { Contract } from '../../src/core/contract/contract.js';
import type { Identity } from '../../src/core/decision/actor.js';
import { activateContract } from '../../src/store/contracts/activation.js';
import { BatchWriter } from '../../src/store/writer/batch-writer.js';
import { ContractStore } from '../../src/store/contracts/contract-store.js';
import { openDatabase } from '../../src/store/postgres/database.js';
import { OwnRecords } from '../../src/store/records/own-records.js';
import { payloadsOf } from '../../src/store/writer/idempotency.js';
import { openKeyring } from '../../src/store/keys/keyring.js';
import type { Submission } from '../../src/store/writer/submission.js';
import { createLogger } from '../../src/server/platform/telemetry/logger.js';
import { Metrics } from '../../src/server/platform/telemetry/metrics.js';
import { showJson } from './cents.js';
import { contractText } from './contract-text.js';
import type { Caller, Request } from './model/world.js';
import type { Plan } from './plan.js';

const agent = 'assistant';
const masterKey = Buffer.alloc(32, 'simulation');

export type Replica = Awaited<ReturnType<typeof openReplica>>;

/** The real writer, with its own connections and contract store, on the simulation's clock. */
export async function openReplica(url: string, clock: () => Date) {
  const database = await openDatabase({ url, pastClock: clock });
  const keyring = await openKeyring(database, masterKey);
  const parts = {
    database,
    keyring,
    contracts: new ContractStore(database),
    records: new OwnRecords(database, keyring),
  };
  const writer = new BatchWriter({ ...parts, logger: createLogger('error'), metrics: new Metrics() });

  function submissionOf(request: Request): Pick<Submission, 'request' | 'idempotency'> {
    if (request.kind === 'expire') return { request };
    const identity = identityOf(request.by);
    if (request.kind === 'review') return { request: { ...request, identity } };
    if (request.kind === 'freeze') {
      const target = { actor: request.user, agent: request.user && agent };
      return { request: { kind: 'freeze', identity, target, lift: request.lift } };
    }
    const { action, id, key, dryRun = false } = request;
    const proposal = { action, id, input: JSON.parse(showJson(request.input)), unset: [], dryRun };
    const idempotency = key === undefined ? undefined : { key, payloads: payloadsOf(keyring, proposal) };
    return { request: { kind: 'propose', identity, proposal }, idempotency };
  }

  return {
    /** The trace id is how a log entry is matched with its request. */
    send: (request: Request, traceId: string) =>
      writer.submit({ ...submissionOf(request), traceId, sizeBytes: 0 }),
    publish: (contract: Contract) => activateContract(parts, contract, { how: 'publish' }),
    sql: async (text: string, values?: unknown[]) => (await database.pool.query(text, values)).rows,
    async close() {
      await writer.close();
      await database.close();
    },
  };
}

export function compilePlan(plan: Plan): Contract {
  const text = contractText(plan);
  const compiled = compileContract([{ path: 'contract.yaml', text }]);
  if ('contract' in compiled) return compiled.contract;
  throw new Error(`A generated contract does not compile: ${JSON.stringify(compiled)}\n${text}`);
}

// The service reuses a token's identity, and caches by it.
const identities = new Map<string, Identity>();

function identityOf({ kind, name, roles }: Caller): Identity {
  const key = `${kind} ${name} ${roles}`;
  const identity = identities.get(key) ?? {
    subject: name,
    userName: name,
    agent: kind === 'agent' ? agent : null,
    delegated: kind === 'agent',
    humanClient: kind === 'human',
    local: false,
    roles,
    claims: {},
  };
  identities.set(key, identity);
  return identity;
}
