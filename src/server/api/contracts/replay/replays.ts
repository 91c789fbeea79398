import { Readable } from 'node:stream';
import { Inject, Injectable } from '@nestjs/common';
import { compileContract } from '../../../../core/compile.js';
import type { Identity } from '../../../../core/decision/actor.js';
import { CountersignError } from '../../../../core/error.js';
import { ContractStore } from '../../../../store/contracts/contract-store.js';
import { ReplayStore } from '../../../../store/replay/replay-store.js';
import type { Logger } from '../../../../store/telemetry.js';
import { ServiceError, unavailable } from '../../../platform/errors/service-error.js';
import { assertGranted } from '../../../platform/identity/grants.js';
import { loggerToken } from '../../../platform/telemetry/logger.js';
import type { ReplayBody } from './replay.schemas.js';

/** Each holds memory, and takes turns with proposals. */
const maxReplays = 2;

/** Of the whole process. */
export class RunningReplays {
  count = 0;
}

@Injectable()
export class Replays {
  constructor(
    private readonly running: RunningReplays,
    private readonly contracts: ContractStore,
    private readonly store: ReplayStore,
    @Inject(loggerToken) private readonly logger: Logger,
  ) {}

  /** A line of JSON for each event. A failure after the first ends the lines with `{ error }`. */
  async run(caller: Identity, { files, since }: ReplayBody): Promise<Readable> {
    assertGranted(await this.contracts.active(), caller, 'audit.read');
    const compiled = compileContract(files);
    if ('diagnostics' in compiled)
      throw new ServiceError('invalid_contract', 'The contract has errors.', { evidence: compiled });
    if (this.running.count >= maxReplays)
      throw unavailable('busy', 'Other replays are running. Try again when they end.');

    this.running.count += 1;
    const { logger } = this;
    const events = this.store.replay(compiled.contract, { caller, since });
    async function* lines(): AsyncGenerator<string> {
      try {
        for await (const event of events) yield `${JSON.stringify(event)}\n`;
      } catch (error) {
        const isKnown = error instanceof CountersignError;
        if (!isKnown) logger.error({ err: error }, 'a replay failed');
        const problem = isKnown
          ? { code: error.code, detail: error.message }
          : { code: 'internal_error', detail: "The replay failed. The service's log says why." };
        yield `${JSON.stringify({ error: problem })}\n`;
      }
    }
    return Readable.from(lines(), { objectMode: false }).once('close', () => {
      this.running.count -= 1;
    });
  }
}
