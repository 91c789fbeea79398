/**
 * Every open tenant has an application of its own, made from the same modules. So a provider, with its caches and
 * tasks, belongs to one tenant without knowing it. The home tenant's application is the one that listens.
 */
import type { ListedTenant } from '../../store/tenants/tenant-list.js';
import { ServiceError } from './errors/service-error.js';
import { provider, type Token } from './provider.js';

/** The providers of one tenant's application. */
export interface Providers {
  get<Value>(token: Token<Value>): Value;
}

/** The tenant that an application serves. Any provider may ask for it. */
export class CurrentTenant {
  constructor(
    /** Absent if the installation has no tenants. */
    readonly name: string | undefined,
    /** Absent for the home tenant, which outlives all others. */
    readonly guest?: { readonly listed: ListedTenant; readonly home: Providers },
  ) {}

  /** For what reaches every tenant. `deed` completes "Only the home tenant may". */
  requireHome(deed: string): void {
    if (this.guest) throw new ServiceError('forbidden', `Only tokens of the home tenant may ${deed}.`);
  }
}

/**
 * A provider that the home tenant makes and all others use. It must keep nothing of one tenant where another can reach
 * it, and it is closed through `Lifecycle`, since Nest would run its hooks for every tenant.
 */
export const sharedProvider: typeof provider = (provide, inject, useFactory) => {
  const own = provider(provide, inject, useFactory);
  return {
    provide: own.provide,
    inject: [CurrentTenant, ...(own.inject ?? [])],
    useFactory: ({ guest }: CurrentTenant, ...values: unknown[]): unknown =>
      guest ? guest.home.get(provide) : own.useFactory(...values),
  };
};
