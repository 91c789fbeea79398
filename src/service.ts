import 'reflect-metadata';
import { AppModule } from './app.module.js';
import { CallTiming } from './server/outbound/calls/call-timing.js';
import { ConnectorWarnings } from './server/outbound/connectors/connector-warnings.js';
import { Egress } from './server/outbound/connectors/egress.js';
import { Secrets } from './server/outbound/connectors/secrets.js';
import { SignIn } from './server/api/console/sign-in.js';
import type { Contract } from './core/contract/contract.js';
import { reportSuspensions } from './core/contract/suspension.js';
import { MessageScreen } from './server/api/conversations/message-screen.js';
import { Lifecycle } from './server/platform/lifecycle.js';
import { checkAddressIsFree } from './server/platform/http/address.js';
import { startServer } from './server/platform/http/server.js';
import { Handles } from './server/platform/identity/handles.js';
import { createTokenVerifier, TokenVerifier } from './server/platform/identity/token-verifier.js';
import { PeriodicTasks } from './server/platform/periodic-tasks.js';
import { McpOptions } from './server/api/mcp/mcp-options.js';
import { Quotas } from './server/platform/quotas/quotas.js';
import { ChatOptions } from './screening/chat/chat-options.js';
import { Chunks } from './screening/documents/chunks.js';
import { readPlan } from './screening/plan.js';
import { Screener } from './screening/screener.js';
import type { Settings } from './server/platform/settings/settings.js';
import { activateContract, type Activation } from './store/contracts/activation.js';
import { BatchWriter } from './store/writer/batch-writer.js';
import { DueCalls } from './store/calls/call-changes.js';
import { CallStore } from './store/calls/call-store.js';
import { startCluster } from './store/cluster/cluster.js';
import { Continuity } from './store/log/continuity.js';
import { ContractStore } from './store/contracts/contract-store.js';
import { Database, openDatabase, type PastClock } from './store/postgres/database.js';
import { settledMasterKey } from './store/keys/key-rotation.js';
import { Keyring, openKeyring } from './store/keys/keyring.js';
import { createLogger, loggerToken, type Logger } from './server/platform/telemetry/logger.js';
import { Metrics } from './server/platform/telemetry/metrics.js';
import { startTelemetry } from './server/platform/telemetry/telemetry.js';
import { Endpoint } from './server/outbound/webhooks/endpoint.js';
import { startWebhooks } from './server/outbound/webhooks/follower.js';
import { OwnRecords } from './store/records/own-records.js';
import { RecordStore } from './store/records/record-store.js';
import { createRepositories } from './store/repositories.js';

export interface ServiceOptions {
  /** Absent: the contract that is already active in the database. */
  readonly contract?: Contract;
  /** Activates `contract` even where `publish` has been used. */
  readonly force?: boolean;
  /** What may start afresh when `contract` is activated. It does not apply to a later reload. */
  readonly restart?: readonly string[];
  readonly dataDir: string;
  readonly host: string;
  readonly port: number;
  readonly settings: Settings;
  readonly logger?: Logger;
  /** Gives up a start that is under way. */
  readonly signal?: AbortSignal;
  readonly pastClock?: PastClock;
  readonly callTiming?: Partial<CallTiming>;
  /** Replaces the intervals of the periodic tasks that it names. */
  readonly taskIntervalsMs?: Readonly<Record<string, number>>;
}

export interface Service {
  readonly url: string;
  /** The contract that was active at the start. */
  readonly contract: Contract;
  /** Activates a new state of the contract's folder, unless `publish` has been used. */
  reload(contract: Contract): Promise<Activation>;
  /** Answers the requests under way, then releases everything. It may be called more than once. */
  close(): Promise<void>;
}

type Release = () => Promise<void>;

/** Resolves when the service is listening. If it rejects, nothing is left running. */
export async function startService(options: ServiceOptions): Promise<Service> {
  const logger = options.logger ?? createLogger(options.settings.logLevel);
  const releases: Release[] = [];
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => (closed ??= releaseInReverse(releases));
  try {
    const started = await startParts(options, logger, (release) => {
      releases.push(release);
      options.signal?.throwIfAborted();
    });
    return { ...started, close };
  } catch (error) {
    await close().catch((failure: unknown) => {
      logger.error({ err: failure }, 'could not clean up after a failed start');
    });
    throw error;
  }
}

async function startParts(
  {
    contract,
    force,
    restart,
    dataDir,
    host,
    port,
    settings,
    signal,
    pastClock,
    callTiming,
    taskIntervalsMs,
  }: ServiceOptions,
  logger: Logger,
  onClose: (release: Release) => void,
): Promise<Omit<Service, 'close'>> {
  await checkAddressIsFree(host, port);
  const screening = await readPlan(settings.screening);
  const secrets = new Secrets(settings.secrets);
  const egress = new Egress(settings.egress);
  onClose(() => egress.close());
  const endpoints = settings.webhooks.map((setting) => new Endpoint(setting, egress, secrets));
  const warnings = new ConnectorWarnings(logger, egress, secrets);
  const verifier = await createTokenVerifier(settings.identity, dataDir, logger);
  signal?.throwIfAborted();

  let url = settings.databaseUrl;
  if (url === undefined) {
    const cluster = await startCluster(dataDir);
    onClose(() => cluster.stop());
    url = cluster.url;
  }
  const telemetry = await startTelemetry(logger);
  onClose(() => telemetry.close());
  const { migrationUrl, schema } = settings;
  const database = await openDatabase({ url, migrationUrl, schema, pastClock });
  onClose(() => database.close());

  const keyring = await openKeyring(
    database,
    settings.masterKey ?? (await settledMasterKey({ url }, dataDir)),
  );
  const { metrics } = telemetry;
  const continuity = await Continuity.open(database.callPool, { dataDir, logger, metrics });
  onClose(() => continuity.close());
  database.beforeWriting = (client) => continuity.check(client);
  const records = new OwnRecords(database, keyring);
  const contracts = new ContractStore(database, (seen) => {
    warnings.review(seen);
    for (const suspension of reportSuspensions(seen))
      logger.error(
        { contract: seen.id, ...suspension },
        'the active contract has an error, so these actions are denied',
      );
  });
  if (contract)
    await activateContract({ database, contracts, records }, contract, {
      how: force ? 'force' : 'start',
      restart,
    });
  const active = await contracts.active();
  if (contract && contract.id !== active.id) {
    logger.warn(
      { folder: contract.id, contract: active.id },
      'the contract folder differs from the active contract',
    );
  }

  const dueCalls = new DueCalls();
  const writer = new BatchWriter({ database, keyring, contracts, records, logger, metrics, dueCalls });
  onClose(() => writer.close());
  const repositories = createRepositories(database, keyring);
  onClose(await startWebhooks(endpoints, { repositories, signer: keyring.signer, logger, metrics }));

  const chunks = new Chunks(repositories.documents, keyring);
  const screener = await Screener.start(screening, { chunks, logger });
  onClose(() => screener.close());

  const tasks = new PeriodicTasks(logger, taskIntervalsMs);
  onClose(() => tasks.stop());

  const lifecycle = new Lifecycle();
  const module = AppModule.sharing([
    { provide: Database, useValue: database },
    { provide: Keyring, useValue: keyring },
    ...Object.values({ ...repositories }).map((each) => ({ provide: each.constructor, useValue: each })),
    { provide: ContractStore, useValue: contracts },
    { provide: RecordStore, useValue: records },
    { provide: BatchWriter, useValue: writer },
    { provide: Continuity, useValue: continuity },
    { provide: CallStore, useValue: new CallStore(database, keyring, continuity) },
    { provide: CallTiming, useValue: new CallTiming(callTiming) },
    { provide: DueCalls, useValue: dueCalls },
    { provide: Quotas, useValue: new Quotas(settings.quotas, { contracts, metrics, logger }) },
    { provide: TokenVerifier, useValue: verifier },
    { provide: Handles, useValue: new Handles(repositories.conversations, keyring) },
    { provide: Chunks, useValue: chunks },
    { provide: Screener, useValue: screener },
    { provide: MessageScreen, useValue: screener },
    { provide: ChatOptions, useValue: new ChatOptions(settings.screening.chatConnector, screening.refusal) },
    { provide: Egress, useValue: egress },
    { provide: Secrets, useValue: secrets },
    { provide: ConnectorWarnings, useValue: warnings },
    { provide: Metrics, useValue: metrics },
    { provide: McpOptions, useValue: new McpOptions(settings, logger) },
    { provide: SignIn, useValue: new SignIn(settings, dataDir, contracts, logger) },
    { provide: loggerToken, useValue: logger },
    { provide: PeriodicTasks, useValue: tasks },
    { provide: Lifecycle, useValue: lifecycle },
  ]);
  const server = await startServer({ module, host, port, lifecycle, logger });
  onClose(() => server.close());
  logger.info({ url: server.url, contract: active.id }, 'listening');
  return {
    url: server.url,
    contract: active,
    reload: (saved) => activateContract({ database, contracts, records }, saved, { how: 'watch' }),
  };
}

/** One that fails does not keep the others from running. */
async function releaseInReverse(releases: readonly Release[]): Promise<void> {
  const failures: unknown[] = [];
  for (const release of releases.toReversed()) {
    await release().catch((error: unknown) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}
