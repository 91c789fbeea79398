import { Module } from '@nestjs/common';
import type { Contract } from '../../core/contract/contract.js';
import { reportSuspensions } from '../../core/contract/suspension.js';
import { startCluster } from '../../store/cluster/cluster.js';
import { Database, openDatabase } from '../../store/postgres/database.js';
import { Keyring, openKeyring, openTenantKeyring } from '../../store/keys/keyring.js';
import { settledMasterKey } from '../../store/keys/key-rotation.js';
import { Continuity } from '../../store/log/continuity.js';
import { RecordStore } from '../../store/records/record-store.js';
import { OwnRecords } from '../../store/records/own-records.js';
import { Mappings } from '../../store/tables/mappings.js';
import { TableRecords } from '../../store/tables/table-records.js';
import { ContractStore } from '../../store/contracts/contract-store.js';
import { DueCalls } from '../../store/calls/call-changes.js';
import { CallStore } from '../../store/calls/call-store.js';
import { BatchWriter } from '../../store/writer/batch-writer.js';
import { type Repositories, createRepositories } from '../../store/repositories.js';
import { ActivityStore } from '../../store/activity/activity-store.js';
import { ApprovalStore } from '../../store/approvals/approval-store.js';
import { ChangeStore } from '../../store/records/change-store.js';
import { DenialStore } from '../../store/denials/denial-store.js';
import { ConversationStore } from '../../store/conversations/conversation-store.js';
import { TimelineStore } from '../../store/conversations/timeline-store.js';
import { DocumentStore } from '../../store/documents/document-store.js';
import { FreezeStore } from '../../store/freezes/freeze-store.js';
import { LogStore } from '../../store/log/log-store.js';
import { RequestStore } from '../../store/requests/request-store.js';
import { warningsOf } from '../../store/tables/drift.js';
import { Configuration } from './configuration.js';
import { Lifecycle, closing } from './lifecycle.js';
import { PeriodicTasks } from './periodic-tasks.js';
import { provider, token } from './provider.js';
import { loggerToken } from './telemetry/logger.js';
import { Metrics } from './telemetry/metrics.js';
import { TelemetryModule } from './telemetry/telemetry.module.js';
import { Rollout } from '../../store/tenants/rollout.js';
import { TenantList } from '../../store/tenants/tenant-list.js';
import { CurrentTenant, sharedProvider } from './current-tenant.js';
import { unavailable } from './errors/service-error.js';
import { CountersignError } from '../../core/error.js';
import { Arrivals } from '../../store/arrivals.js';
import { WorkClock } from '../../store/work-clock.js';

/** Provided once every setting has been checked, so that a start which must fail leaves the database alone. */
export const settingsChecked = token<true>('settings checked');
/** Is shown each active contract when this replica first sees it. */
export const contractReviewer = token<(contract: Contract) => void>('contract reviewer');
/** Suspends the actions that the settings make unsafe. */
export const contractRestricter = token<(contract: Contract) => Contract>('contract restricter');
export const repositoriesToken = token<Repositories>('repositories');

/** Before the contract that the service was started with has been activated. */
const unsettledContracts = token<ContractStore>('unsettled contracts');
const databaseUrl = token<string>('database URL');
/** A tenant may be closed a second after it was opened. */
const tenantFirstRunMs = 500;

const providers = [
  sharedProvider(
    databaseUrl,
    [Configuration, Lifecycle, settingsChecked],
    async ({ settings, dataDir }, lifecycle) => {
      if (settings.databaseUrl !== undefined) return settings.databaseUrl;
      return (
        await lifecycle.open(
          () => startCluster(dataDir),
          (cluster) => cluster.stop(),
        )
      ).url;
    },
  ),
  // Telemetry starts first and ends last, so that it sees all of the database's use.
  provider(
    Database,
    [Configuration, Lifecycle, databaseUrl, CurrentTenant, Metrics],
    ({ settings, pastClock }, lifecycle, url, { name: homeTenant, guest }) => {
      if (guest) return guest.home.get(Database).ofTenant(guest.listed);
      const { migrationUrl, schema } = settings;
      return lifecycle.open(
        () =>
          openDatabase({
            url,
            migrationUrl,
            schema,
            pastClock,
            homeTenant,
            retention: settings.retention.history,
          }),
        closing,
      );
    },
  ),
  provider(WorkClock, [Database], ({ clock }) => clock),
  provider(Arrivals, [Database], ({ arrivals }) => arrivals),
  sharedProvider(TenantList, [Database], openTenantList),
  provider(
    Keyring,
    [Configuration, Database, databaseUrl, CurrentTenant],
    async ({ settings, dataDir }, database, url, { guest }) =>
      guest
        ? openTenantKeyring(database, guest.listed.id, guest.home.get(Keyring))
        : openKeyring(database, settings.masterKey ?? (await settledMasterKey({ url }, dataDir))),
  ),
  // A wrong master key is refused before the log's head is noted.
  provider(
    Continuity,
    [Configuration, Lifecycle, Database, Metrics, CurrentTenant, Keyring],
    async ({ dataDir, logger }, lifecycle, database, metrics, { guest }) => {
      const continuity = await lifecycle.open(
        () => Continuity.open(database.callPool, { dataDir, logger, metrics, tenantId: guest?.listed.id }),
        closing,
      );
      database.beforeWriting = (client) => continuity.check(client);
      return continuity;
    },
  ),
  provider(
    Mappings,
    [Database],
    ({ lookupPool, schema, tenant }) => new Mappings(lookupPool, schema, tenant),
  ),
  {
    provide: RecordStore,
    inject: [Database, Keyring, Mappings],
    useFactory: createRecords,
  },
  provider(
    unsettledContracts,
    [Configuration, Database, Mappings, contractReviewer, contractRestricter, CurrentTenant],
    createContracts,
  ),
  sharedProvider(Rollout, [Database, Keyring, unsettledContracts, RecordStore, TenantList], createRollout),
  provider(
    ContractStore,
    [Configuration, Database, unsettledContracts, RecordStore, Rollout, CurrentTenant, Continuity],
    openContracts,
  ),
  provider(DueCalls, [], () => new DueCalls()),
  provider(CallStore, [Database, Keyring, Continuity], (...parts) => new CallStore(...parts)),
  provider(
    BatchWriter,
    [Lifecycle, Database, Keyring, ContractStore, RecordStore, loggerToken, Metrics, DueCalls],
    (lifecycle, database, keyring, contracts, records, logger, metrics, dueCalls) =>
      lifecycle.open(
        () => new BatchWriter({ database, keyring, contracts, records, logger, metrics, dueCalls }),
        closing,
      ),
  ),
  // Tasks submit to the writer, so they must stop before it does.
  provider(
    PeriodicTasks,
    [Configuration, Lifecycle, CurrentTenant, BatchWriter],
    ({ logger, taskIntervalsMs }, lifecycle, { guest }) =>
      lifecycle.open(
        () => new PeriodicTasks(logger, taskIntervalsMs, guest && tenantFirstRunMs),
        (tasks) => tasks.stop(),
      ),
  ),
  // Nothing reads or writes through them until the store is wholly open.
  provider(repositoriesToken, [Database, Keyring, BatchWriter], (database, keyring) =>
    createRepositories(database, keyring),
  ),
  provider(ActivityStore, [repositoriesToken], ({ activity }) => activity),
  provider(ApprovalStore, [repositoriesToken], ({ approvals }) => approvals),
  provider(ChangeStore, [repositoriesToken], ({ changes }) => changes),
  provider(DenialStore, [repositoriesToken], ({ denials }) => denials),
  provider(ConversationStore, [repositoriesToken], ({ conversations }) => conversations),
  provider(TimelineStore, [repositoriesToken], ({ timelines }) => timelines),
  provider(DocumentStore, [repositoriesToken], ({ documents }) => documents),
  provider(FreezeStore, [repositoriesToken], ({ freezes }) => freezes),
  provider(RequestStore, [repositoriesToken], ({ requests }) => requests),
  provider(LogStore, [repositoriesToken], ({ log }) => log),
];

/** Opens the store, and activates the contract that the service was started with. */
@Module({ imports: [TelemetryModule], providers, exports: providers })
export class StoreModule {}

/** Refuses settings under which one tenant's tokens would reach another's log. */
async function openTenantList(database: Database): Promise<TenantList> {
  const list = new TenantList(database);
  if (database.tenant === undefined && (await list.living()).length > 0) {
    throw new CountersignError(
      'invalid_setting',
      "This database has tenants, so COUNTERSIGN_TENANT_CLAIM is required. Without it their tokens would reach the home tenant's data.",
    );
  }
  if (database.tenant !== undefined && (await list.named(database.tenant)))
    throw new CountersignError('invalid_setting', 'COUNTERSIGN_HOME_TENANT is the name of another tenant.');
  return list;
}

function createRecords(database: Database, keyring: Keyring, mappings: Mappings): TableRecords {
  return new TableRecords(database, mappings, new OwnRecords(database, keyring));
}

function createRollout(
  home: Database,
  homeKeyring: Keyring,
  homeContracts: ContractStore,
  records: RecordStore,
  list: TenantList,
): Rollout {
  return new Rollout({ database: home, contracts: homeContracts, records }, list, async (tenant) => {
    const database = home.ofTenant(tenant);
    const mappings = new Mappings(database.lookupPool, database.schema, database.tenant);
    return {
      database,
      contracts: new ContractStore(database, undefined, mappings, homeContracts),
      records: createRecords(database, await openTenantKeyring(database, tenant.id, homeKeyring), mappings),
    };
  });
}

function createContracts(
  { logger, contract: given }: Configuration,
  database: Database,
  mappings: Mappings,
  review: (contract: Contract) => void,
  restrict: (contract: Contract) => Contract,
  { guest }: CurrentTenant,
): ContractStore {
  // What is wrong with a contract is said once, and not for each tenant.
  if (guest) return new ContractStore(database, undefined, mappings, guest.home.get(ContractStore));
  const altered = new Set<string>();
  const originalOf = (id: string): Contract | undefined => {
    const original = given?.id === id ? given : undefined;
    const outcome = original
      ? 'the contract folder has it, and is used in its place'
      : 'nothing is decided by it: start with --contracts and the files that were activated';
    if (!altered.has(id))
      logger.error({ contract: id }, `a contract's stored text does not give its id; ${outcome}`);
    altered.add(id);
    return original;
  };
  return new ContractStore(
    database,
    (seen) => {
      review(seen);
      for (const suspension of reportSuspensions(seen))
        logger.error(
          { contract: seen.id, ...suspension },
          'the active contract has an error, so these actions are denied',
        );
      for (const warning of warningsOf(seen, mappings.of(seen).problems))
        logger.warn({ contract: seen.id, ...warning }, 'a table does not suit the contract well');
    },
    mappings,
    { restrict, originalOf },
  );
}

async function openContracts(
  { contract, force, restart, logger }: Configuration,
  database: Database,
  contracts: ContractStore,
  records: RecordStore,
  rollout: Rollout,
  { guest }: CurrentTenant,
): Promise<ContractStore> {
  if (guest) {
    if (await rollout.follow(guest.listed, { database, contracts, records })) return contracts;
    throw unavailable(
      'tenant_unavailable',
      "This tenant is new, and the application's tables do not fit the contract.",
    );
  }
  if (contract) await rollout.activate(contract, { how: force ? 'force' : 'start', restart });
  const active = await contracts.active();
  // The replica that activated it may have stopped halfway.
  await records.staged.settle(active, 'all');
  if (contract && contract.id !== active.id)
    logger.warn(
      { folder: contract.id, contract: active.id },
      'the contract folder differs from the active contract',
    );
  return contracts;
}
