import type { FreezeTarget } from '../../../core/decision/freeze.js';
import { isJsonObject, type Json } from '../../../core/values/json.js';
import { ServiceError } from '../../platform/errors/service-error.js';

/** As many as a name in a token may have. */
const maxNameCharacters = 256;

/** Every agent is meant only if the body says so: an empty or misspelt one must not stop them all. */
export function readFreezeTarget(body: Json | undefined): FreezeTarget {
  const { actor = null, agent = null, all = null, ...unknown } = isJsonObject(body) ? body : {};
  const namesSome = actor !== null || agent !== null;
  if (Object.keys(unknown).length > 0 || (namesSome ? (all ?? false) !== false : all !== true)) {
    throw invalidBody('The body must have "actor", "agent" or both, or else be { "all": true }.');
  }
  return { actor: readName('actor', actor), agent: readName('agent', agent) };
}

function readName(key: string, json: Json): string | null {
  if (json === null) return null;
  const isText = typeof json === 'string' && json.isWellFormed() && !json.includes('\0');
  if (isText && json.length > 0 && json.length <= maxNameCharacters) return json;
  throw invalidBody(`"${key}" must be Unicode text of 1 to ${maxNameCharacters} characters, without NUL.`);
}

function invalidBody(detail: string): ServiceError {
  return new ServiceError('invalid_body', detail);
}
