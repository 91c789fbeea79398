import { rm } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { actorOf, type Identity } from '../../../core/decision/actor.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { seenEntryPath } from '../../../store/log/continuity.js';
import { TenantList, type ListedTenant } from '../../../store/tenants/tenant-list.js';
import { Configuration } from '../../platform/configuration.js';
import { CurrentTenant } from '../../platform/current-tenant.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { isTenantName } from '../../platform/identity/identity-claims.js';
import { Cursors, invalidCursor, type Page, type PageRequest } from '../../platform/page.js';
import { Tenants } from '../../platform/tenants/tenants.js';
import { exportTenant } from './tenant-export.js';
import type { PresentedTenant } from './tenants.schemas.js';

/** What the home tenant may do about the others. */
@Injectable()
export class TenantsService {
  constructor(
    private readonly tenant: CurrentTenant,
    private readonly tenants: Tenants,
    private readonly list: TenantList,
    private readonly contracts: ContractStore,
    private readonly configuration: Configuration,
    private readonly cursors: Cursors,
  ) {}

  async page({ limit, cursor }: PageRequest): Promise<Page<PresentedTenant>> {
    this.tenant.requireHome('list tenants');
    const [after, ...rest] = this.cursors.read(cursor) ?? [''];
    if (after === undefined || rest.length > 0) throw invalidCursor();
    return this.cursors.pageOf((await this.list.page(after, limit + 1)).map(present), limit, ({ name }) => [
      name,
    ]);
  }

  /** Makes it ahead of its first use, or afresh after it was removed. */
  async add(identity: Identity, name: string): Promise<PresentedTenant> {
    this.tenant.requireHome('add tenants');
    if (this.tenant.name === undefined)
      throw new ServiceError(
        'invalid_request',
        'This service has no tenants: COUNTERSIGN_TENANT_CLAIM is not set.',
      );
    if (name === this.tenant.name || !isTenantName(name))
      throw new ServiceError('invalid_request', "This is the home tenant's name, or no token could have it.");
    const former = await this.list.named(name);
    if (former?.removedAt) {
      await this.list.forget(former);
      this.tenants.drop(name);
    }
    await this.tenants.use(name, () => undefined);
    this.configuration.logger.info({ tenant: name, actor: identity.subject }, 'a tenant was added');
    return present(await this.#find(name));
  }

  async export(identity: Identity, name: string): Promise<Readable> {
    this.tenant.requireHome('export tenants');
    await this.#find(name);
    const { kind } = actorOf(await this.contracts.active(), identity);
    this.configuration.logger.info({ tenant: name, actor: identity.subject }, 'a tenant is being exported');
    return exportTenant(name, kind, (work) => this.tenants.use(name, work));
  }

  async remove(identity: Identity, name: string): Promise<PresentedTenant> {
    this.tenant.requireHome('remove tenants');
    const { dataDir, logger } = this.configuration;
    const listed = await this.#find(name);
    await this.list.remove(listed);
    this.tenants.drop(name);
    await rm(seenEntryPath({ dataDir, tenantId: listed.id }), { force: true });
    logger.warn({ tenant: name, actor: identity.subject }, 'a tenant was removed');
    return present(await this.#find(name));
  }

  async #find(name: string): Promise<ListedTenant> {
    const listed = isTenantName(name) ? await this.list.named(name) : undefined;
    if (listed) return listed;
    throw new ServiceError('not_found', 'There is no such tenant. The home tenant is not one of the list.');
  }
}

function present({ name, behind, createdAt, usedAt, removedAt }: ListedTenant): PresentedTenant {
  return {
    name,
    state: removedAt ? 'removed' : behind ? 'behind' : 'active',
    created_at: createdAt.toISOString(),
    used_at: usedAt.toISOString(),
    removed_at: removedAt?.toISOString() ?? null,
  };
}
