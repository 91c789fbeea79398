/**
 * One contract in many logs. A contract is tried on every tenant first, and then activated in the home log, which is
 * the moment that counts. Each tenant then repeats the home log's activations, in order. That can be done again at any
 * time, by any replica, and is done before a tenant is opened.
 */
import type { Contract } from '../../core/contract/contract.js';
import { CountersignError } from '../../core/error.js';
import type { ContractLeaf } from '../../core/log/leaf.js';
import {
  activateContract,
  type Activation,
  type ActivationParts,
  type ActivationRequest,
} from '../contracts/activation.js';
import { HistoryWouldRestart } from '../contracts/stored-ledger.js';
import type { Database } from '../postgres/database.js';
import { RecordsDoNotFit } from '../records/fit-check.js';
import type { ListedTenant, TenantList } from './tenant-list.js';
import { TablesDoNotFit } from '../tables/drift.js';

const tenantsAtOnce = 4;

/** An activation in the home log. */
interface Step {
  readonly position: number;
  readonly contract: string;
  readonly how: ContractLeaf['how'];
  readonly restart: string[] | null;
  readonly agentRoles: string[] | null;
}

/** A contract was refused for what one tenant has stored. */
export class RefusedByTenant extends CountersignError {
  constructor(
    readonly tenant: string,
    readonly refusal: CountersignError,
  ) {
    super(refusal.code, `In the tenant ${JSON.stringify(tenant)}: ${refusal.message}`);
  }
}

export interface RolledOut extends Activation {
  /** Tenants that it does not fit, or could not reach. They go on deciding by the contract that they have. */
  readonly behind: readonly string[];
}

export class Rollout {
  #catchingUp: Promise<unknown> = Promise.resolve();

  /** `open` gives a tenant's store. It must start nothing that needs closing. */
  constructor(
    private readonly home: ActivationParts,
    private readonly list: TenantList,
    private readonly open: (tenant: ListedTenant) => Promise<ActivationParts>,
  ) {}

  async activate(contract: Contract, request: ActivationRequest): Promise<RolledOut> {
    const inTenants: Activation[] = [];
    const trial = { ...request, dryRun: true };
    await eachOf(await this.#tenantsToTry(contract, trial), async (tenant) => {
      try {
        const parts = await this.open(tenant);
        await this.follow(tenant, parts).catch((error: unknown) => {
          // A new contract is the way out of one whose stored text cannot be used.
          if (!(error instanceof CountersignError && error.code === 'contract_unreadable')) throw error;
        });
        inTenants.push(await activateContract(parts, contract, { ...trial, admit: undefined }));
      } catch (error) {
        if ((await this.list.withId(tenant.id))?.removedAt) return;
        throw error instanceof CountersignError ? new RefusedByTenant(tenant.name, error) : error;
      }
    });
    const activation = await activateContract(this.home, contract, request);
    const reachesOthers = this.home.database.hasTenants && !request.dryRun;
    const behind = reachesOthers ? await this.catchUp() : [];
    return { ...inTenants.reduce(together, activation), behind };
  }

  /** The open ones come last, which leaves them the least time to store something that the trial has not seen. */
  async #tenantsToTry(contract: Contract, trial: ActivationRequest): Promise<ListedTenant[]> {
    const living = this.home.database.hasTenants ? await this.list.living() : [];
    if (living.length === 0) return [];
    // Publishing the active contract again says what keeps a tenant behind. That must not stop a start.
    if (!(await activateContract(this.home, contract, trial)).summary)
      return living.filter(({ behind }) => behind && trial.how === 'publish');
    const open = new Set((await this.list.open()).map(({ id }) => id));
    return living.sort((a, b) => Number(open.has(a.id)) - Number(open.has(b.id)));
  }

  /** Offers the active contract to every tenant that lacks it. Resolves to the names of those that it did not reach. */
  catchUp(stopping?: AbortSignal): Promise<string[]> {
    const run = async (): Promise<string[]> => {
      const unreached: string[] = [];
      await eachOf(await this.list.lagging(), async (tenant) => {
        if (stopping?.aborted) return;
        // One that cannot be reached now stays on the list, and does not hold up the rest.
        const following = this.open(tenant).then((parts) => this.follow(tenant, parts));
        await following.catch(() => unreached.push(tenant.name));
      });
      const living = await this.list.living();
      return living.filter(({ name, behind }) => behind || unreached.includes(name)).map(({ name }) => name);
    };
    const running = this.#catchingUp.then(run);
    this.#catchingUp = running.catch(() => undefined);
    return running;
  }

  /**
   * The tenant's records or history can stand in the way, if they changed after the trial. It then keeps its contract,
   * as a single log does when a publish is refused, and is listed as behind. False if it is left with no contract at all.
   */
  async follow(tenant: ListedTenant, parts: ActivationParts): Promise<boolean> {
    const steps = await stepsAfter(this.home.database, await lastFollowed(parts.database));
    let fits = true;
    for (const { position, contract, how, restart, agentRoles } of steps) {
      const request = { how, restart: restart ?? [], follows: { position, agentRoles: agentRoles ?? [] } };
      try {
        await activateContract(parts, await this.home.contracts.version(contract), request);
        fits = true;
      } catch (error) {
        if (![RecordsDoNotFit, HistoryWouldRestart, TablesDoNotFit].some((kind) => error instanceof kind))
          throw error;
        fits = false;
      }
    }
    const followed = await lastFollowed(parts.database);
    // The replica that activated it may have stopped halfway.
    if (followed !== undefined) await parts.records.staged.settle(await parts.contracts.active(), 'all');
    const reached = steps.at(-1)?.position ?? followed;
    if (reached !== undefined) await this.list.noteOffer(tenant.id, reached, !fits);
    return followed !== undefined;
  }
}

/** What a contract does in two logs. */
function together(first: Activation, second: Activation): Activation {
  const restarts = [...first.restarted, ...second.restarted];
  const restarted = [...new Map(restarts.map((restart) => [restart.name, restart])).values()];
  if (!first.summary || !second.summary) return { ...first, restarted };
  const removed = addUp([...first.summary.removed, ...second.summary.removed], ({ field }) => field);
  const changed = addUp([...first.summary.changed, ...second.summary.changed], ({ entity }) => entity);
  return { ...first, restarted, summary: { ...first.summary, removed, changed } };
}

function addUp<Count extends { records: number }>(counts: Count[], keyOf: (count: Count) => string): Count[] {
  const sums = new Map<string, Count>();
  for (const count of counts)
    sums.set(keyOf(count), { ...count, records: count.records + (sums.get(keyOf(count))?.records ?? 0) });
  return [...sums.values()];
}

async function lastFollowed({ lookupPool }: Database): Promise<number | undefined> {
  const { rows } = await lookupPool.query<{ position: number | null }>(
    'SELECT max(follows)::float8 AS position FROM activations',
  );
  return rows[0]?.position ?? undefined;
}

/** A new tenant has nothing to migrate, and takes only the last. */
async function stepsAfter({ lookupPool }: Database, position: number | undefined): Promise<Step[]> {
  const { rows } = await lookupPool.query<Step>(
    `SELECT position::float8, leaf::json ->> 'contract' AS contract, how, restart, ledger -> 'agent_roles' AS "agentRoles"
     FROM activations JOIN log_entries USING (position)
     WHERE position > coalesce($1, (SELECT max(position) - 1 FROM activations)) ORDER BY position`,
    [position],
  );
  return rows;
}

/** A few at a time. After a failure it starts no more, and rejects once those under way have ended. */
export async function eachOf(
  tenants: readonly ListedTenant[],
  work: (tenant: ListedTenant) => Promise<void>,
): Promise<void> {
  const left = tenants.toReversed();
  const failures: unknown[] = [];
  const worker = async (): Promise<void> => {
    for (let tenant = left.pop(); tenant && failures.length === 0; tenant = left.pop())
      await work(tenant).catch((error: unknown) => failures.push(error));
  };
  await Promise.all(Array.from({ length: tenantsAtOnce }, worker));
  if (failures.length > 0) throw failures[0];
}
