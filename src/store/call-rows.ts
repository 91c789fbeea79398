import { sensitiveArguments } from '../contract/check-sensitive.js';
import type { Contract } from '../contract/contract.js';
import type { Call } from '../decision/decision.js';
import type { Origins } from '../fence/fence.js';
import type { JsonObject } from '../json/json.js';
import { parseJson } from '../json/parse.js';
import { stringifyJson } from '../json/stringify.js';
import { canonicalJson } from '../log/canonical.js';
import type { CallState, LoggedCall } from '../log/leaf.js';
import type { Keyring } from './keyring.js';
import type { LogTransaction } from './log-transaction.js';

export const maxCallAttempts = 12;

export interface CallRow {
  readonly id: string;
  readonly decision: string;
  /** The version that decided it. */
  readonly contract: string;
  readonly operation: string;
  readonly state: CallState;
  readonly cause: string | null;
  readonly attempts: number;
  readonly attempts_left: number;
  /** The job that is sending it. It is stored before anything is sent. */
  readonly job: string | null;
  readonly due_at: Date;
  /** Since when it may have happened. */
  readonly doubted_at: Date | null;
  readonly at: Date;
  /** Sealed. Erased once it has succeeded or failed. */
  readonly args: string | null;
  /** Sealed. */
  readonly response: string | null;
}

type SealedArguments = Pick<Call, 'args' | 'untrusted'>;

/** Stands in a response for a field that is sensitive, or might echo a sensitive argument. */
export const withheldText = '[sensitive]';

/** The fields of an answer that the contract names. */
export interface CallResponse {
  readonly response: JsonObject;
  /** The values of its `sensitive` outputs, which are neither logged nor shown to an agent. */
  readonly sensitive?: JsonObject;
  readonly untrusted?: Origins;
}

/** A call as its proposal shows it. */
export interface CallStatus extends Partial<CallResponse> {
  readonly id: string;
  readonly operation: string;
  readonly state: CallState;
}

/** Adds a row and a job for each call, and returns what the decision's leaf says of them. */
export function queueCalls(
  { rows, nowMs, dueMs }: LogTransaction,
  decision: string,
  calls: readonly Call[],
  { contract, keyring }: { contract: Contract; keyring: Keyring },
): LoggedCall[] {
  const at = new Date(nowMs);
  const due = new Date(dueMs);
  return calls.map(({ id, operation, args, untrusted }) => {
    rows.add('newCalls', {
      id,
      decision,
      contract: contract.id,
      operation,
      state: 'queued',
      attempts: 0,
      attempts_left: maxCallAttempts,
      due_at: due,
      at,
      args: keyring.seal(`call ${id}`, JSON.stringify({ args, untrusted } satisfies SealedArguments)),
    } satisfies Partial<CallRow>);
    rows.add('jobs', { id, due_at: due });
    const sensitive = sensitiveArguments(contract).get(operation);
    const ordinary = Object.fromEntries(Object.entries(args).filter(([name]) => !sensitive?.has(name)));
    return { id, operation, hash: keyring.hash('call', canonicalJson(ordinary)) };
  });
}

export function openArguments(keyring: Keyring, { id, args }: Pick<CallRow, 'id' | 'args'>): SealedArguments {
  return JSON.parse(keyring.unseal(`call ${id}`, args ?? '')) as SealedArguments;
}

export function sealResponse(keyring: Keyring, id: string, response: CallResponse): string {
  return keyring.seal(`response ${id}`, stringifyJson(response));
}

export function statusOfCall(
  keyring: Keyring,
  { id, operation, state, response }: Pick<CallRow, 'id' | 'operation' | 'state' | 'response'>,
): CallStatus {
  if (response === null) return { id, operation, state };
  const opened = parseJson(keyring.unseal(`response ${id}`, response)) as unknown as CallResponse;
  return { id, operation, state, ...opened };
}
