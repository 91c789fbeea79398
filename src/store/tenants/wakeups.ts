/**
 * When each tenant next needs a replica. While one has the tenant open, its row is a lease that it keeps pushing back.
 * When it closes the tenant, the row becomes the time of the next work. So a crash makes the tenant due by itself.
 */
import { randomUUID } from 'node:crypto';
import { resultLifetimeMs } from '../calls/call-results.js';
import type { Database } from '../postgres/database.js';
import { headSql } from '../postgres/log-head.js';

/** One opening of a tenant by one replica. */
export interface Lease {
  readonly tenant: string;
  readonly holder: string;
}

export interface Survey {
  /** Tenants whose work is due, or whose replica has gone silent. */
  readonly due: string[];
  /** Of the open ones, those that have been removed. */
  readonly ended: string[];
  /** A publish has not reached every tenant. */
  readonly isPublishUnfinished: boolean;
  /** A tenant's records or history stood in the way of a publish. */
  readonly isAnyBehind: boolean;
}

const upsertSql =
  'ON CONFLICT (tenant, holder) DO UPDATE SET due_at = excluded.due_at, is_open = excluded.is_open';
const afterMs = (ms: string): string => `now() + ${ms} * interval '1 millisecond'`;

export class Wakeups {
  constructor(
    private readonly home: Database,
    private readonly leaseMs: number,
  ) {}

  /** Takes over whatever no running replica answers for. */
  async lease(tenant: string): Promise<Lease> {
    const holder = randomUUID();
    await this.home.callPool.query(
      `WITH taken AS (DELETE FROM tenant_wakeups WHERE tenant = $1 AND (NOT is_open OR due_at <= now()))
       INSERT INTO tenant_wakeups (tenant, holder, due_at, is_open) VALUES ($1, $2, ${afterMs('$3')}, true)`,
      [tenant, holder, this.leaseMs],
    );
    return { tenant, holder };
  }

  /** For a replica that has the tenant open already. */
  async dismiss({ tenant, holder }: Lease): Promise<void> {
    await this.home.callPool.query(
      'DELETE FROM tenant_wakeups WHERE tenant = $1 AND holder <> $2 AND due_at <= now()',
      [tenant, holder],
    );
  }

  async renew(leases: readonly Lease[]): Promise<void> {
    await this.home.callPool.query(
      `INSERT INTO tenant_wakeups (tenant, holder, due_at, is_open)
       SELECT *, ${afterMs('$3')}, true FROM unnest($1::text[], $2::uuid[]) ${upsertSql} WHERE tenant_wakeups.is_open`,
      [leases.map(({ tenant }) => tenant), leases.map(({ holder }) => holder), this.leaseMs],
    );
  }

  /**
   * Work that names no time, such as freeing space, is done when the tenant has been idle twice as long as now:
   * after an hour at the soonest, and after a day at the latest.
   */
  async release({ tenant, holder }: Lease, dueInMs: number | undefined, wasUsed: boolean): Promise<void> {
    await this.home.callPool.query(
      `WITH listed AS (UPDATE tenants SET used_at = CASE WHEN $4 THEN now() ELSE used_at END
                       WHERE id = $1 AND removed_at IS NULL RETURNING used_at)
       INSERT INTO tenant_wakeups (tenant, holder, due_at, is_open)
       SELECT $1, $2, least(${afterMs('$3')}, now() + least(greatest(now() - used_at, '1 hour'), '1 day')), false
       FROM listed ${upsertSql}`,
      [tenant, holder, dueInMs, wasUsed],
    );
  }

  /** The one query that a replica repeats, however many tenants there are. */
  async survey(open: readonly string[], maxDue: number): Promise<Survey> {
    const { rows } = await this.home.callPool.query<Survey>(
      `SELECT ARRAY(SELECT tenant FROM tenant_wakeups JOIN tenants ON id = tenant
                    WHERE due_at <= now() AND removed_at IS NULL ORDER BY due_at LIMIT $2) AS due,
         ARRAY(SELECT unnest($1::text[]) EXCEPT SELECT id FROM tenants
               WHERE id = ANY ($1) AND removed_at IS NULL) AS ended,
         EXISTS (SELECT FROM tenants WHERE behind AND removed_at IS NULL) AS "isAnyBehind",
         EXISTS (SELECT FROM tenants WHERE offered < (SELECT activation FROM ${headSql})
                 AND removed_at IS NULL AND prepared IS NOT NULL) AS "isPublishUnfinished"`,
      [open, maxDue],
    );
    return rows[0] ?? { due: [], ended: [], isPublishUnfinished: false, isAnyBehind: false };
  }
}

/** How long until a tenant's next call, expiry or erasure. `undefined` if it has none ahead. */
export async function nextWorkInMs(
  { callPool }: Database,
  keptRequestsMs: number,
): Promise<number | undefined> {
  const { rows } = await callPool.query<{ ms: number | null }>(
    `SELECT 1000 * date_part('epoch', least(
       (SELECT min(due_at) FROM calls WHERE state = 'queued'),
       (SELECT min(expires_at) FROM held),
       (SELECT min(expires_at) FROM rejections),
       (SELECT min(sweep_at) FROM conversations),
       (SELECT min(at) + $1 * interval '1 millisecond' FROM call_results),
       (SELECT at + $2 * interval '1 millisecond' FROM kept_requests ORDER BY position LIMIT 1)) - now()) AS ms`,
    [resultLifetimeMs, keptRequestsMs],
  );
  return rows[0]?.ms ?? undefined;
}
