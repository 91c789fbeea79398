import type { Origins } from '../../core/fence/fence.js';
import type { Json, JsonObject } from '../../core/values/json.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import type { Keyring } from '../keys/keyring.js';

/*
 * What a call gives back. Only the named outputs of a call that changes something are logged, and so pass under the
 * log's lock. Whole results, errors and all that a read gives back are rows of `call_results`, which are written
 * without the lock, before the call's end is logged.
 */

export const resultLifetimeMs = 24 * 60 * 60 * 1000;

/** The fields of an answer that the contract names. */
export interface CallResponse {
  readonly response: JsonObject;
  /** The values of its `sensitive` outputs, which are neither logged nor shown to an agent. */
  readonly sensitive?: JsonObject;
  readonly untrusted?: Origins;
}

export type ResultBlock =
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'image' | 'audio'; readonly mimeType: string; readonly data: string };

/** All of an answer. All of it is untrusted. */
export interface WholeResult {
  readonly content: readonly ResultBlock[];
  readonly structured?: Json;
}

/** Why a call did not succeed, or why one that did has nothing to show. */
export interface CallError {
  readonly cause: string;
  readonly status?: number;
  /** The output that the answer did not fit. */
  readonly field?: string;
  /** The service's own words. */
  readonly message?: string;
  /** The other side's words, which are untrusted. */
  readonly text?: string;
  /** The call has failed, but a part of it may have been done. */
  readonly may_have_acted?: true;
}

export interface CallResult extends Partial<CallResponse> {
  readonly result?: WholeResult;
  readonly error?: CallError;
}

/** Format 1. Exact JSON is kept as text of its own, so that what could be parsed once can be parsed again. */
interface StoredResult {
  readonly format: 1;
  readonly response?: string;
  readonly sensitive?: string;
  readonly untrusted?: Origins;
  readonly content?: readonly ResultBlock[];
  readonly structured?: string;
  readonly error?: CallError;
}

export function sealResult(keyring: Keyring, id: string, given: CallResult): string {
  const { response, sensitive, untrusted, result, error } = given;
  const asText = (json: Json | undefined): string | undefined =>
    json === undefined ? undefined : stringifyJson(json);
  const stored: StoredResult = {
    format: 1,
    response: asText(response),
    sensitive: asText(sensitive),
    untrusted,
    content: result?.content,
    structured: asText(result?.structured),
    error,
  };
  return keyring.seal(`result ${id}`, JSON.stringify(stored));
}

export function openResult(keyring: Keyring, id: string, sealed: string): CallResult {
  const stored = JSON.parse(keyring.unseal(`result ${id}`, sealed)) as StoredResult;
  const { untrusted, content, error } = stored;
  const asJson = (text: string | undefined): Json | undefined =>
    text === undefined ? undefined : parseJson(text);
  return {
    response: asJson(stored.response) as JsonObject | undefined,
    sensitive: asJson(stored.sensitive) as JsonObject | undefined,
    untrusted,
    result: content && { content, structured: asJson(stored.structured) },
    error,
  };
}
