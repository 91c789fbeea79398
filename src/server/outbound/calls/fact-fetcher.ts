import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { ConnectorOperation } from '../../../core/contract/connector.js';
import { readOutput } from '../../../core/decision/calls/connector-output.js';
import type { FactRequest, Gathered } from '../../../core/decision/missing.js';
import { canonicalJson } from '../../../core/values/canonical.js';
import type { Values } from '../../../core/values/value.js';
import { ConnectorWarnings } from '../connectors/connector-warnings.js';
import type { Delivery } from '../connectors/delivery.js';
import { inputAsJson } from '../connectors/encode-input.js';
import { ConnectorGate } from './connector-gate.js';

interface Fetched extends Pick<FactRequest, 'operation' | 'args'> {
  readonly delivery: Delivery;
}

/** Fetches what a decision wants while no lock is held. */
@Injectable()
export class FactFetcher {
  readonly #fetched = new WeakMap<Gathered, Fetched[]>();

  constructor(
    private readonly gate: ConnectorGate,
    private readonly warnings: ConnectorWarnings,
  ) {}

  /** The answers by key; `null` for a fetch that failed. `answerTo` knows them for as long as `gathered` lives. */
  fetchAll(
    wants: readonly FactRequest[],
    gathered: Gathered,
    caller: unknown,
  ): Promise<[string, Values | null][]> {
    const distinct = new Map(wants.map((want) => [want.key, want]));
    return Promise.all(
      [...distinct].map(async ([key, want]): Promise<[string, Values | null]> => [
        key,
        await this.#fetch(want, gathered, caller),
      ]),
    );
  }

  /** A read that a fact has made already is not made again, so its caller gets the very answer that the rules saw. */
  answerTo(gathered: Gathered, operation: ConnectorOperation, args: Values): Delivery | undefined {
    const wanted = requestOf({ operation, args });
    return this.#fetched.get(gathered)?.find((each) => isDeepStrictEqual(requestOf(each), wanted))?.delivery;
  }

  async #fetch(
    { operation, args }: FactRequest,
    gathered: Gathered,
    caller: unknown,
  ): Promise<Values | null> {
    const delivery = await this.gate.ask(operation, args, caller);
    if (delivery.kind === 'succeeded')
      this.#fetched.set(gathered, [...(this.#fetched.get(gathered) ?? []), { operation, args, delivery }]);
    const output = delivery.kind === 'succeeded' ? readOutput(operation, delivery.body) : undefined;
    if (!output) this.warnings.fetchFailed(operation, delivery);
    return output ?? null;
  }
}

/** What is sent and how its answer is judged, whatever the contract calls the operation. */
function requestOf({ operation, args }: Pick<FactRequest, 'operation' | 'args'>): unknown {
  const { connector, endpoint, failedWhen } = operation;
  return [connector, endpoint, failedWhen, canonicalJson(inputAsJson(operation, args) ?? null)];
}
