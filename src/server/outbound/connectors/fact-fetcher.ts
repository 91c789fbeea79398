import { Injectable } from '@nestjs/common';
import { readOutput } from '../../../core/decision/calls/connector-output.js';
import type { FactRequest } from '../../../core/decision/missing.js';
import type { Values } from '../../../core/values/value.js';
import { ConnectorClient } from './connector-client.js';
import { ConnectorWarnings } from './connector-warnings.js';

/** Fetches what a decision wants while no lock is held. */
@Injectable()
export class FactFetcher {
  constructor(
    private readonly client: ConnectorClient,
    private readonly warnings: ConnectorWarnings,
  ) {}

  /** The answers by key; `null` for a fetch that failed. */
  fetchAll(wants: readonly FactRequest[]): Promise<[string, Values | null][]> {
    const distinct = new Map(wants.map((want) => [want.key, want]));
    return Promise.all(
      [...distinct].map(async ([key, want]): Promise<[string, Values | null]> => [
        key,
        await this.#fetch(want),
      ]),
    );
  }

  async #fetch({ operation, args }: FactRequest): Promise<Values | null> {
    const delivery = await this.client.send(operation, args);
    const output = delivery.kind === 'succeeded' ? readOutput(operation, delivery.body) : undefined;
    if (!output) this.warnings.fetchFailed(operation, delivery);
    return output ?? null;
  }
}
