import { Injectable } from '@nestjs/common';
import { readOutput } from '../decision/connector-output.js';
import type { Want } from '../decision/draft.js';
import type { Values } from '../expression/value.js';
import { CountersignError } from '../error.js';
import type { Answer } from '../store/submission.js';
import { ConnectorClient } from './connector-client.js';
import { ConnectorWarnings } from './connector-warnings.js';

/** More than the longest chain of facts. Only a contract or record that keeps changing gets this far. */
const maxFetchRounds = 16;

/** Fetches what a decision wants while no lock is held. */
@Injectable()
export class FactFetcher {
  constructor(
    private readonly client: ConnectorClient,
    private readonly warnings: ConnectorWarnings,
  ) {}

  /** Fetches and submits again, until the answer wants no more. */
  async supply(
    first: readonly Want[],
    submit: (fetched: ReadonlyMap<string, Values | null>) => Promise<Answer>,
  ): Promise<Exclude<Answer, { kind: 'wanting' }>> {
    const fetched = new Map<string, Values | null>();
    let wants = first;
    for (let round = 0; round < maxFetchRounds; round++) {
      const distinct = new Map(wants.map((want) => [want.key, want]));
      await Promise.all([...distinct].map(async ([key, want]) => fetched.set(key, await this.#fetch(want))));
      const answer = await submit(fetched);
      if (answer.kind !== 'wanting') return answer;
      ({ wants } = answer);
    }
    return {
      kind: 'failed',
      error: new CountersignError('overloaded', 'The facts kept changing. Nothing was decided.'),
    };
  }

  async #fetch({ operation, args }: Want): Promise<Values | null> {
    const delivery = await this.client.send(operation, args);
    const output = delivery.kind === 'succeeded' ? readOutput(operation, delivery.body) : undefined;
    if (!output) this.warnings.fetchFailed(operation, delivery);
    return output ?? null;
  }
}
