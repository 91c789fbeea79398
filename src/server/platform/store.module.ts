import { Module } from '@nestjs/common';
import type { Contract } from '../../core/contract/contract.js';
import { reportSuspensions } from '../../core/contract/suspension.js';
import { startCluster } from '../../store/cluster/cluster.js';
import { Database, openDatabase } from '../../store/postgres/database.js';
import { Keyring, openKeyring } from '../../store/keys/keyring.js';
import { settledMasterKey } from '../../store/keys/key-rotation.js';
import { Continuity } from '../../store/log/continuity.js';
import { RecordStore } from '../../store/records/record-store.js';
import { OwnRecords } from '../../store/records/own-records.js';
import { Mappings } from '../../store/tables/mappings.js';
import { TableRecords } from '../../store/tables/table-records.js';
import { ContractStore } from '../../store/contracts/contract-store.js';
import { activateContract } from '../../store/contracts/activation.js';
import { DueCalls } from '../../store/calls/call-changes.js';
import { CallStore } from '../../store/calls/call-store.js';
import { BatchWriter } from '../../store/writer/batch-writer.js';
import { type Repositories, createRepositories } from '../../store/repositories.js';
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

/** Provided once every setting has been checked, so that a start which must fail leaves the database alone. */
export const settingsChecked = token<true>('settings checked');
/** Is shown each active contract when this replica first sees it. */
export const contractReviewer = token<(contract: Contract) => void>('contract reviewer');
export const repositoriesToken = token<Repositories>('repositories');

const databaseUrl = token<string>('database URL');

const providers = [
  provider(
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
    [Configuration, Lifecycle, databaseUrl, Metrics],
    ({ settings, pastClock }, lifecycle, url) => {
      const { migrationUrl, schema } = settings;
      return lifecycle.open(() => openDatabase({ url, migrationUrl, schema, pastClock }), closing);
    },
  ),
  provider(Keyring, [Configuration, Database, databaseUrl], async ({ settings, dataDir }, database, url) =>
    openKeyring(database, settings.masterKey ?? (await settledMasterKey({ url }, dataDir))),
  ),
  // A wrong master key is refused before the log's head is noted.
  provider(
    Continuity,
    [Configuration, Lifecycle, Database, Metrics, Keyring],
    async ({ dataDir, logger }, lifecycle, database, metrics) => {
      const continuity = await lifecycle.open(
        () => Continuity.open(database.callPool, { dataDir, logger, metrics }),
        closing,
      );
      database.beforeWriting = (client) => continuity.check(client);
      return continuity;
    },
  ),
  provider(Mappings, [Database], ({ lookupPool, schema }) => new Mappings(lookupPool, schema)),
  {
    provide: RecordStore,
    inject: [Database, Keyring, Mappings],
    useFactory: (database: Database, keyring: Keyring, mappings: Mappings) =>
      new TableRecords(database, mappings, new OwnRecords(database, keyring)),
  },
  provider(
    ContractStore,
    [Configuration, Database, RecordStore, Mappings, contractReviewer, Continuity],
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
  provider(PeriodicTasks, [Configuration, Lifecycle, BatchWriter], ({ logger, taskIntervalsMs }, lifecycle) =>
    lifecycle.open(
      () => new PeriodicTasks(logger, taskIntervalsMs),
      (tasks) => tasks.stop(),
    ),
  ),
  // Nothing reads or writes through them until the store is wholly open.
  provider(repositoriesToken, [Database, Keyring, BatchWriter], (database, keyring) =>
    createRepositories(database, keyring),
  ),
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

async function openContracts(
  { contract, force, restart, logger }: Configuration,
  database: Database,
  records: RecordStore,
  mappings: Mappings,
  review: (contract: Contract) => void,
): Promise<ContractStore> {
  const contracts = new ContractStore(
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
  );
  if (contract)
    await activateContract({ database, contracts, records }, contract, {
      how: force ? 'force' : 'start',
      restart,
    });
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
