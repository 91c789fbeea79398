import 'reflect-metadata';
import type { Configuration } from './server/platform/configuration.js';
import { AppModule } from './app.module.js';
import type { Contract } from './core/contract/contract.js';
import { checkAddressIsFree } from './server/platform/http/address.js';
import { createApp, providersOf, startServer, startTenantApp } from './server/platform/http/server.js';
import { Lifecycle, closing } from './server/platform/lifecycle.js';
import { createLogger, type Logger } from './server/platform/telemetry/logger.js';
import type { Activation } from './store/contracts/activation.js';
import { ContractStore } from './store/contracts/contract-store.js';
import { Rollout } from './store/tenants/rollout.js';
import { CurrentTenant } from './server/platform/current-tenant.js';
import type { StartTenant } from './server/platform/tenants/open-tenant.js';
import { settingsOfTenant } from './server/platform/settings/settings.js';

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
    const configuration = { ...options, logger };
    const startTenant: StartTenant = (listed, whenUnused) => {
      const own = {
        ...configuration,
        settings: settingsOfTenant(options.settings, listed.name),
        logger: logger.child({ tenant: listed.name }),
      };
      const tenant = new CurrentTenant(listed.name, { listed, home: providersOf(app) });
      const parts = new Lifecycle();
      return startTenantApp(AppModule.forRoot(own, parts, tenant, startTenant), parts, {
        ...own,
        whenUnused,
      });
    };
    const home = new CurrentTenant(options.settings.identity.tenants?.home);
    const app = await createApp(AppModule.forRoot(configuration, lifecycle, home, startTenant), lifecycle);
    const contract = await app.get(ContractStore).active();
    const { url } = await lifecycle.open(() => startServer(app, { host, port, logger }), closing);
    logger.info({ url, contract: contract.id }, 'listening');
    return {
      url,
      contract,
      reload: (saved) => app.get(Rollout).activate(saved, { how: 'watch' }),
      close: () => lifecycle.close(),
    };
  } catch (error) {
    await lifecycle.close().catch((failure: unknown) => {
      logger.error({ err: failure }, 'could not clean up after a failed start');
    });
    throw error;
  }
}
