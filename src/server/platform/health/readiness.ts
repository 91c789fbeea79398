import { Injectable } from '@nestjs/common';
import { CountersignError } from '../../../core/error.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { WriteProbe, writeRefusalOf } from '../../../store/postgres/write-probe.js';
import { BatchWriter } from '../../../store/writer/batch-writer.js';
import { Lifecycle } from '../lifecycle.js';
import { unavailable, databaseUnavailable } from '../errors/service-error.js';

const probeTimeoutMs = 2_000;
/** A replica that is not ready gets no proposals, so a refused batch cannot count until the next commits. */
const refusalLifetimeMs = 5_000;

const explanations = {
  read_only: 'The database is read-only, so no proposal can be decided.',
  storage: 'The database is full, or its disk is failing, so no proposal can be decided.',
};

@Injectable()
export class Readiness {
  #probing: Promise<string> | undefined;

  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly contracts: ContractStore,
    private readonly writes: WriteProbe,
    private readonly writer: BatchWriter,
  ) {}

  /** Resolves to the id of the active contract, or throws why no proposal can be decided. */
  async check(): Promise<string> {
    if (this.lifecycle.stopping) throw unavailable('shutting_down', 'The service is shutting down.');
    // The route needs no token, so its callers share one probe and cannot use up the pool.
    this.#probing ??= this.#probe().finally(() => (this.#probing = undefined));
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<never>((_resolve, reject) => (timer = setTimeout(reject, probeTimeoutMs)));
    try {
      return await Promise.race([this.#probing, timeout]);
    } catch (error) {
      if (error instanceof CountersignError && error.code === 'contract_unreadable') throw error;
      const refusal = writeRefusalOf(error);
      throw refusal ? unavailable('database_unavailable', explanations[refusal]) : databaseUnavailable();
    } finally {
      clearTimeout(timer);
    }
  }

  async #probe(): Promise<string> {
    // A host's quota, or a tablespace of its own, may refuse rows while the probe finds room.
    const failure = this.writer.lastFailure;
    if (failure && writeRefusalOf(failure.error) && performance.now() - failure.atMs < refusalLifetimeMs)
      throw failure.error;
    const { id } = await this.contracts.active();
    await this.writes.check();
    return id;
  }
}
