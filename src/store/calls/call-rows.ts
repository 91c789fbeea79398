import type { CallLife } from '../../core/decision/calls/call-life.js';
import type { Call } from '../../core/decision/decision.js';
import type { Values } from '../../core/values/value.js';
import type { Origins } from '../../core/fence/fence.js';
import type { JsonObject } from '../../core/values/json.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import type { CallState } from '../../core/decision/proposal.js';
import type { Keyring } from '../keys/keyring.js';
import type { CallResponse, CallResult } from './call-results.js';

export interface CallRow extends CallLife {
  readonly id: string;
  readonly decision: string;
  /** The version that decided it. */
  readonly contract: string;
  readonly connector: string;
  readonly operation: string;
  /** Its proposer. */
  readonly actor: string | null;
  /** As a freeze names it. Only an agent's call has one, and it is empty if the token named none. */
  readonly agent: string | null;
  readonly at: Date;
  /** A sealed `StoredArguments`. Erased once it has succeeded or failed. */
  readonly args: string | null;
  /** A sealed `StoredResponse`. */
  readonly response: string | null;
}

/** Format 1, which is also what a text without `format` is. Numbers are decimal strings, as in a record. */
interface StoredArguments {
  readonly format?: 1;
  readonly args: Values;
  readonly untrusted?: Origins;
  readonly wholeUpTo?: number;
}

/** Format 1, likewise. The values are as the API shows them. */
interface StoredResponse {
  readonly format?: 1;
  readonly response: JsonObject;
  readonly sensitive?: JsonObject;
  readonly untrusted?: Origins;
}

/** Stands in a response for a field that is sensitive, or might echo a sensitive argument. */
export const withheldText = '[sensitive]';

export interface CallArguments extends Pick<Call, 'args' | 'untrusted'> {
  /** If it gives back its whole result: how many characters that may have. */
  readonly wholeUpTo?: number;
}

/** A call as its proposal shows it. */
export interface CallStatus extends CallResult {
  readonly id: string;
  readonly operation: string;
  readonly state: CallState;
}

export function connectorOf(operation: string): string {
  return operation.slice(0, operation.indexOf('.'));
}

/** As it is stored. An argument may be sensitive. */
export function hashSubject(keyring: Keyring, subject: string): string {
  return keyring.lastingHash('call subject', subject).slice(0, 32);
}

export function sealArguments(
  keyring: Keyring,
  id: string,
  { args, untrusted, wholeUpTo }: CallArguments,
): string {
  return keyring.seal(
    `call ${id}`,
    JSON.stringify({ format: 1, args, untrusted, wholeUpTo } satisfies StoredArguments),
  );
}

/** None once they have been erased. */
export function openArguments(
  keyring: Keyring,
  { id, args: sealed }: Pick<CallRow, 'id' | 'args'>,
): CallArguments {
  if (sealed === null) return { args: {} };
  const { args, untrusted, wholeUpTo } = JSON.parse(keyring.unseal(`call ${id}`, sealed)) as StoredArguments;
  return { args, untrusted, wholeUpTo };
}

export function sealResponse(keyring: Keyring, id: string, answer: CallResponse): string {
  const { response, sensitive, untrusted } = answer;
  const stored: StoredResponse = { format: 1, response, sensitive, untrusted };
  return keyring.seal(`response ${id}`, stringifyJson(stored));
}

export function statusOfCall(
  keyring: Keyring,
  { id, operation, state, response: sealed }: Pick<CallRow, 'id' | 'operation' | 'state' | 'response'>,
): CallStatus {
  if (sealed === null) return { id, operation, state };
  const stored = parseJson(keyring.unseal(`response ${id}`, sealed)) as unknown as StoredResponse;
  const { response, sensitive, untrusted } = stored;
  return { id, operation, state, response, sensitive, untrusted };
}
