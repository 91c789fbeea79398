import type { Contract } from '../../../core/contract/contract.js';
import type { Call } from '../../../core/decision/decision.js';
import { presentValue } from '../../../core/decision/present.js';
import type { Origins } from '../../../core/fence/fence.js';
import type { JsonObject } from '../../../core/values/json.js';
import type { CallState } from '../../../core/log/leaf.js';

/** A call that a person is asked about, with its arguments as they are sent. */
export interface ShownCall {
  readonly id: string;
  readonly operation: string;
  readonly arguments: JsonObject;
  readonly untrusted?: Origins;
}

/** An item of `GET /v1/calls`. */
export interface ListedCall extends ShownCall {
  readonly state: CallState;
  readonly proposal: string;
  readonly actor: string | null;
  readonly agent: string | null;
  readonly at: string;
  readonly attempts: number;
  readonly cause: string | null;
  /** A freeze keeps it from being sent. */
  readonly held: boolean;
  /** What its proposal drew, and has not been given back. */
  readonly draws: readonly { readonly total: string; readonly amount: string }[];
}

export const listedStates = ['unknown', 'queued', 'failed'] as const;

export function presentCall({ operations }: Contract, { id, operation, args, untrusted }: Call): ShownCall {
  const input = operations.get(operation)?.input;
  return { id, operation, arguments: input ? (presentValue(input, args) as JsonObject) : args, untrusted };
}
