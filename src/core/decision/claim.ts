import type { Claim } from '../contract/contract.js';
import { maxActorListItems } from '../contract/sections/actor.js';
import { own, type Value } from '../values/value.js';
import { isJsonArray, isJsonObject, type Json } from '../values/json.js';
import { readValue } from '../contract/field-value.js';

/**
 * Follows a dotted path. A name may itself contain dots, as URLs and client ids do, so each step
 * takes the longest name that leads to a value.
 */
export function claimAt(claims: Json | undefined, path: string): Json | undefined {
  if (!isJsonObject(claims)) return undefined;
  let found = own(claims, path);
  for (
    let dot = path.lastIndexOf('.');
    found === undefined && dot > 0;
    dot = path.lastIndexOf('.', dot - 1)
  ) {
    found = claimAt(own(claims, path.slice(0, dot)), path.slice(dot + 1));
  }
  return found;
}

/** A claim's typed value, or `undefined` if it does not fit. */
export function readClaim(claim: Claim, json: Json): Value | undefined {
  if (!claim.many) return readValue(claim.shape, json);
  // The cost of an expression is reckoned with this bound.
  if (isJsonArray(json) && json.length > maxActorListItems) return undefined;
  // Some providers send a list of one as its bare element.
  const values = (isJsonArray(json) ? json : [json]).map((element) => readValue(claim.shape, element));
  return values.every((value) => value !== undefined) ? values : undefined;
}
