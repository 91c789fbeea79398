import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Identity } from '../../../core/decision/actor.js';
import { everybody, everyAgent, freezeId } from '../../../core/decision/freeze.js';
import { FreezeStore } from '../../../store/freezes/freeze-store.js';
import { eachOf } from '../../../store/tenants/rollout.js';
import { TenantList } from '../../../store/tenants/tenant-list.js';
import { CurrentTenant } from '../../platform/current-tenant.js';
import { unavailable } from '../../platform/errors/service-error.js';
import { PeriodicTasks } from '../../platform/periodic-tasks.js';
import { Tenants } from '../../platform/tenants/tenants.js';
import { Submitter } from '../proposals/submitter.js';

const service: Identity = {
  subject: 'countersign',
  userName: 'countersign',
  agent: null,
  delegated: false,
  humanClient: false,
  local: false,
  roles: [],
  claims: {},
};

/**
 * The home tenant's freeze of all agents stops every tenant's. It is copied into each log, as a freeze that the tenant
 * cannot lift: at once where the tenant is open, and otherwise before it next serves a request or sends a call.
 */
@Injectable()
export class EverybodyFreeze implements OnModuleInit {
  constructor(
    private readonly tenant: CurrentTenant,
    private readonly tenants: Tenants,
    private readonly list: TenantList,
    private readonly freezes: FreezeStore,
    private readonly submitter: Submitter,
    private readonly tasks: PeriodicTasks,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.tenant.guest) return;
    await this.#follow();
    // In case the replica that took the freeze stopped before it had spread it.
    this.tasks.start({ name: 'everybody-freeze', intervalMs: 1000, run: () => this.#follow() });
  }

  /** After the home tenant has frozen all agents, or lifted that. */
  async spread(): Promise<void> {
    if (this.tenant.guest || this.tenant.name === undefined) return;
    let missed = 0;
    await eachOf(await this.list.open(), ({ name }) =>
      this.tenants
        .use(name, (application) => application.get(EverybodyFreeze).#follow())
        .catch(() => {
          missed++;
        }),
    );
    if (missed > 0) {
      const detail = `It is in force, but ${missed} of the tenants could not be reached, and will follow when they can. It is safe to send it again.`;
      throw unavailable('not_committed', detail);
    }
  }

  /** Looks again after each change, since another replica may have copied an older state meanwhile. */
  async #follow(): Promise<void> {
    const home = this.tenant.guest?.home.get(FreezeStore);
    for (;;) {
      const isWanted = Boolean(await home?.targetOf(freezeId(everyAgent)));
      if (isWanted === Boolean(await this.freezes.targetOf(freezeId(everybody)))) return;
      await this.submitter.submit({ kind: 'freeze', identity: service, target: everybody, lift: !isWanted });
    }
  }
}
