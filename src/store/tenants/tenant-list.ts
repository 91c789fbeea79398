import { randomBytes } from 'node:crypto';
import { CountersignError } from '../../core/error.js';
import type { Database } from '../postgres/database.js';
import { inTransaction } from '../postgres/in-transaction.js';
import { dropTenant, prepareTenant, tenantIdCharacters } from '../postgres/tenant-schemas.js';
import { headSql } from '../postgres/log-head.js';

/** Any tenant but the home tenant, which is not listed. */
export interface ListedTenant {
  /** Random, and part of its schema's name. A tenant that is removed and made again gets a new one. */
  readonly id: string;
  readonly name: string;
  readonly createdAt: Date;
  /** Roughly. */
  readonly usedAt: Date;
  readonly removedAt: Date | null;
  /** Its records or history could not be brought to the active contract. */
  readonly behind: boolean;
  readonly hasSchema: boolean;
}

const selectSql = `SELECT id, name, created_at AS "createdAt", used_at AS "usedAt", removed_at AS "removedAt", behind,
  prepared IS NOT NULL AS "hasSchema" FROM tenants`;
const livingSql = 'removed_at IS NULL AND prepared IS NOT NULL';

/** The list of tenants, which is in the home tenant's schema. Names are compared byte by byte. */
export class TenantList {
  constructor(private readonly home: Database) {}

  async named(name: string): Promise<ListedTenant | undefined> {
    return (await this.#select('WHERE name = $1', name))[0];
  }

  async withId(id: string): Promise<ListedTenant | undefined> {
    return (await this.#select('WHERE id = $1', id))[0];
  }

  /** Removed ones too. */
  page(afterName: string, limit: number): Promise<ListedTenant[]> {
    return this.#select('WHERE name > $1 ORDER BY name LIMIT $2', afterName, limit);
  }

  living(): Promise<ListedTenant[]> {
    return this.#select(`WHERE ${livingSql} ORDER BY name`);
  }

  /** Those that some replica has open, or had when it stopped without closing them. */
  open(): Promise<ListedTenant[]> {
    return this.#select(`WHERE ${livingSql} AND id IN (SELECT tenant FROM tenant_wakeups WHERE is_open)`);
  }

  /** Those that do not have the active contract. The ones that some replica has open come first. */
  lagging(): Promise<ListedTenant[]> {
    return this.#select(
      `WHERE ${livingSql} AND (behind OR offered < (SELECT activation FROM ${headSql}))
       ORDER BY id NOT IN (SELECT tenant FROM tenant_wakeups WHERE is_open), random()`,
    );
  }

  async noteOffer(id: string, position: number, behind: boolean): Promise<void> {
    await this.home.lookupPool.query(
      'UPDATE tenants SET offered = $2, behind = $3 WHERE id = $1 AND (offered < $2 OR offered = $2 AND behind <> $3)',
      [id, position, behind],
    );
  }

  /** The tenant of that name, with its schema, unless it has been removed. Throws if it would be one more than `max`. */
  async findOrCreate(name: string, max: number): Promise<ListedTenant> {
    const tenant = (await this.named(name)) ?? (await this.#add(name, max));
    if (tenant.hasSchema || tenant.removedAt) return tenant;
    await this.home.asOwner((client, roles) => prepareTenant(client, this.home.schema, tenant.id, roles));
    return (await this.withId(tenant.id)) ?? tenant;
  }

  /** Drops all that the tenant has stored. Its name stays listed, so that its tokens do not make it afresh. */
  async remove({ id }: ListedTenant): Promise<void> {
    await this.home.asOwner(async (client) => {
      await this.home.lookupPool.query(
        `WITH woken AS (DELETE FROM tenant_wakeups WHERE tenant = $1)
         UPDATE tenants SET removed_at = coalesce(removed_at, now()) WHERE id = $1`,
        [id],
      );
      await dropTenant(client, this.home.schema, id);
    });
  }

  /** Frees the name of a removed tenant. */
  async forget(tenant: ListedTenant): Promise<void> {
    await this.remove(tenant);
    await this.home.lookupPool.query('DELETE FROM tenants WHERE id = $1', [tenant.id]);
  }

  async #add(name: string, max: number): Promise<ListedTenant> {
    await inTransaction(this.home.pool, async (client) => {
      await client.query(
        "SELECT pg_advisory_xact_lock(hashtext('countersign.tenants'), hashtext(current_schema()))",
      );
      await client.query(
        `INSERT INTO tenants (id, name, created_at, used_at, offered, behind)
         SELECT $1, $2, now(), now(), -1, false WHERE (SELECT count(*) FROM tenants WHERE removed_at IS NULL) < $3
         ON CONFLICT (name) DO NOTHING`,
        [randomBytes(tenantIdCharacters / 2).toString('hex'), name, max],
      );
    });
    const added = await this.named(name);
    if (added) return added;
    throw new CountersignError(
      'too_many_tenants',
      `This would be a new tenant, and there are already ${max}, which is COUNTERSIGN_MAX_TENANTS.`,
    );
  }

  async #select(rest: string, ...values: unknown[]): Promise<ListedTenant[]> {
    return (await this.home.lookupPool.query<ListedTenant>(`${selectSql} ${rest}`, values)).rows;
  }
}
