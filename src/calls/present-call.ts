import type { Contract } from '../contract/contract.js';
import type { Call } from '../decision/decision.js';
import { presentValue } from '../decision/present.js';
import type { Origins } from '../fence/fence.js';
import type { JsonObject } from '../json/json.js';

/** A call that a person is asked about, with its arguments as they are sent. */
export interface ShownCall {
  readonly id: string;
  readonly operation: string;
  readonly arguments: JsonObject;
  readonly untrusted?: Origins;
}

export interface UnknownCall extends ShownCall {
  readonly proposal: string;
  readonly at: string;
  readonly attempts: number;
  readonly cause: string | null;
}

export function presentCall({ operations }: Contract, { id, operation, args, untrusted }: Call): ShownCall {
  const input = operations.get(operation)?.input;
  return { id, operation, arguments: input ? (presentValue(input, args) as JsonObject) : args, untrusted };
}
