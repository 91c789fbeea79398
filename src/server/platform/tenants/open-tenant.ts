import type { ListedTenant } from '../../../store/tenants/tenant-list.js';
import type { Lease } from '../../../store/tenants/wakeups.js';
import type { Providers } from '../current-tenant.js';
import { token } from '../provider.js';

/** A tenant's own instances of every module. */
export interface TenantApplication extends Providers {
  /** Runs this tenant's handler of the request's route. */
  handle(request: object, reply: object): unknown;
  close(): Promise<void>;
}

/** `whenUnused` resolves once no request is using the application. Closing waits for that. */
export type StartTenant = (
  tenant: ListedTenant,
  whenUnused: () => Promise<void>,
) => Promise<TenantApplication>;

export const startTenantToken = token<StartTenant>('start tenant');

/** Counts the users of one opening of a tenant. */
export class Usage {
  /** It was opened for a request, or has had one, and not only for its own work. */
  wasAsked = false;
  #users = 0;
  #idleSinceMs = performance.now();
  #onUnused: (() => void) | undefined;

  get idleMs(): number {
    return this.#users > 0 ? 0 : performance.now() - this.#idleSinceMs;
  }

  /** Returns what ends this use. That must be called once. */
  begin(): () => void {
    this.#users++;
    return () => {
      this.#idleSinceMs = performance.now();
      if (--this.#users === 0) this.#onUnused?.();
    };
  }

  readonly whenUnused = (): Promise<void> =>
    new Promise((resolve) => {
      if (this.#users === 0) resolve();
      else this.#onUnused = resolve;
    });
}

export interface OpenTenant {
  readonly listed: ListedTenant;
  readonly lease: Lease;
  readonly usage: Usage;
  readonly application: TenantApplication;
  readonly openedAtMs: number;
}
