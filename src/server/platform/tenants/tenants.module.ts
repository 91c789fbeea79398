import { Module } from '@nestjs/common';
import { Database } from '../../../store/postgres/database.js';
import { Rollout } from '../../../store/tenants/rollout.js';
import { TenantList } from '../../../store/tenants/tenant-list.js';
import { Configuration } from '../configuration.js';
import { sharedProvider } from '../current-tenant.js';
import { StoreModule } from '../store.module.js';
import { Metrics } from '../telemetry/metrics.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { startTenantToken } from './open-tenant.js';
import { Tenants } from './tenants.js';
import { nextWorkInMs, Wakeups } from '../../../store/tenants/wakeups.js';
import { PeriodicTasks } from '../periodic-tasks.js';

@Module({
  imports: [StoreModule, TelemetryModule],
  providers: [
    sharedProvider(
      Tenants,
      [Configuration, Database, TenantList, Rollout, startTenantToken, Metrics],
      (configuration, database, list, rollout, start, metrics) => {
        const wakeups = (leaseMs: number): Wakeups => new Wakeups(database, leaseMs);
        const tenants = new Tenants({ configuration, wakeups, list, rollout, start });
        if (database.hasTenants) metrics.observeTenants(() => tenants.openCount);
        return tenants;
      },
    ),
  ],
  exports: [Tenants],
})
export class TenantsModule {
  constructor(tasks: PeriodicTasks, database: Database, { settings }: Configuration) {
    tasks.wakeFor(() => nextWorkInMs(database, settings.retention.requestsMs));
  }
}
