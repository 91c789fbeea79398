import type { Contract } from '../../../core/contract/contract.js';
import { isRecordId } from '../../../core/decision/state/term.js';
import { maxHeaderBytes } from '../../platform/limits.js';
import { isJsonArray, isJsonObject, JsonNumber, type Json } from '../../../core/values/json.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import type { Pins } from '../../../store/conversations/conversation.js';
import { defaultLifeSeconds, maxLifeSeconds, maxPinnedIds } from '../../../store/conversations/limits.js';

export interface Opening {
  readonly token: string;
  readonly pins: Pins;
  readonly roles: readonly string[] | undefined;
  readonly lifeSeconds: number;
}

/** A misspelt key is refused, since it would leave the agent unpinned. */
export function readOpening(body: Json | undefined, contract: Contract): Opening {
  const { token, pins = null, roles = null, expires_in = null, ...unknown } = isJsonObject(body) ? body : {};
  if (Object.keys(unknown).length > 0)
    throw invalidBody('The body takes only "token", "pins", "roles" and "expires_in".');
  if (typeof token !== 'string' || token.length > maxHeaderBytes)
    throw invalidBody(`"token" must be the user's agent token, of at most ${maxHeaderBytes} characters.`);
  return {
    token: token.trim().replace(/^bearer +/i, ''),
    pins: pins === null ? {} : readPins(pins, contract),
    roles: roles === null ? undefined : readRoles(roles),
    lifeSeconds: expires_in === null ? defaultLifeSeconds : readLife(expires_in),
  };
}

function readPins(json: Json, { entities }: Contract): Pins {
  if (!isJsonObject(json)) throw invalidBody('"pins" must map each entity to an id, or to a list of ids.');
  const pins = Object.entries(json).map(([entity, given]) => {
    if (!entities.has(entity)) {
      const known = [...entities.keys()].join(', ');
      throw new ServiceError('unknown_entity', `A pin names no entity of the contract, which has: ${known}.`);
    }
    const ids = isJsonArray(given) ? given : [given];
    if (ids.every((id): id is string => typeof id === 'string' && isRecordId(id)))
      return [entity, [...new Set(ids)]] as const;
    throw invalidBody(`"pins.${entity}" must be a record's id as a string, or a list of them.`);
  });
  if (pins.reduce((count, [, ids]) => count + ids.length, 0) > maxPinnedIds)
    throw invalidBody(`"pins" may hold at most ${maxPinnedIds} ids.`);
  return Object.fromEntries(pins);
}

function readRoles(json: Json): string[] {
  if (isJsonArray(json) && json.length > 0 && json.every((role) => typeof role === 'string'))
    return [...new Set(json)];
  throw invalidBody('"roles" must list at least one role.');
}

function readLife(json: Json): number {
  const seconds = json instanceof JsonNumber ? Number(json.text) : NaN;
  if (Number.isInteger(seconds) && seconds >= 1 && seconds <= maxLifeSeconds) return seconds;
  throw invalidBody(`"expires_in" must be a whole number of seconds, from 1 to ${maxLifeSeconds}.`);
}

function invalidBody(detail: string): ServiceError {
  return new ServiceError('invalid_body', detail);
}
