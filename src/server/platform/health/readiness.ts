import { Injectable } from '@nestjs/common';
import type { Contract } from '../../../core/contract/contract.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Lifecycle } from '../lifecycle.js';
import { unavailable, databaseUnavailable } from '../errors/service-error.js';

const probeTimeoutMs = 2_000;

@Injectable()
export class Readiness {
  #probe: Promise<Contract> | undefined;

  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly contracts: ContractStore,
  ) {}

  /** Resolves to the id of the active contract, or throws why no proposal can be decided. */
  async check(): Promise<string> {
    if (this.lifecycle.stopping) throw unavailable('shutting_down', 'The service is shutting down.');
    // The route needs no token, so its callers share one probe and cannot use up the pool.
    this.#probe ??= this.contracts.active().finally(() => (this.#probe = undefined));
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<never>((_resolve, reject) => (timer = setTimeout(reject, probeTimeoutMs)));
    try {
      return (await Promise.race([this.#probe, timeout])).id;
    } catch {
      throw databaseUnavailable();
    } finally {
      clearTimeout(timer);
    }
  }
}
