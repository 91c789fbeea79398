import 'reflect-metadata';
import type { Configuration } from './server/platform/configuration.js';
import { AppModule } from './app.module.js';
import type { Contract } from './core/contract/contract.js';
import { checkAddressIsFree } from './server/platform/http/address.js';
import { createApp, startServer } from './server/platform/http/server.js';
import { Lifecycle, closing } from './server/platform/lifecycle.js';
import { createLogger, type Logger } from './server/platform/telemetry/logger.js';
import { activateContract, type Activation } from './store/contracts/activation.js';
import { ContractStore } from './store/contracts/contract-store.js';
import { Database } from './store/postgres/database.js';
import { RecordStore } from './store/records/record-store.js';

export interface ServiceOptions extends Omit<Configuration, 'logger'> {
  readonly logger?: Logger;
  /** Gives up a start that is under way. */
  readonly signal?: AbortSignal;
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

/** Resolves when the service is listening. If it rejects, nothing is left running. */
export async function startService(options: ServiceOptions): Promise<Service> {
  const { host, port, logger = createLogger(options.settings.logLevel) } = options;
  const lifecycle = new Lifecycle(options.signal);
  try {
    await checkAddressIsFree(host, port);
    const app = await createApp(AppModule.forRoot({ ...options, logger }, lifecycle), lifecycle);
    const store = {
      database: app.get(Database),
      contracts: app.get(ContractStore),
      records: app.get(RecordStore),
    };
    const contract = await store.contracts.active();
    const { url } = await lifecycle.open(() => startServer(app, { host, port, logger }), closing);
    logger.info({ url, contract: contract.id }, 'listening');
    return {
      url,
      contract,
      reload: (saved) => activateContract(store, saved, { how: 'watch' }),
      close: () => lifecycle.close(),
    };
  } catch (error) {
    await lifecycle.close().catch((failure: unknown) => {
      logger.error({ err: failure }, 'could not clean up after a failed start');
    });
    throw error;
  }
}
