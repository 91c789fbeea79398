import { asId } from '../values/decimal.js';
import { isJsonArray, isJsonObject, type Json } from '../values/json.js';
import type { Proposal } from './decision.js';

const keys = ['action', 'id', 'input', 'unset', 'dry_run'];
const maxUnsetFields = 1000;

/** Checks the envelope only. What is in `input` is for the contract to decide. */
export function readProposal(body: Json | undefined): Proposal | { readonly refusal: string } {
  if (!isJsonObject(body)) return { refusal: 'The body must be one JSON object, with action and input.' };
  if (Object.keys(body).some((key) => !keys.includes(key))) {
    return { refusal: `The body may only have the keys ${keys.join(', ')}. Fields go inside input.` };
  }
  const { action } = body;
  const id = asId(body.id ?? undefined);
  const input = body.input ?? {};
  const unset = body.unset ?? [];
  const dryRun = body.dry_run ?? false;
  if (typeof action !== 'string') return { refusal: 'action must be a string, such as "payment.create".' };
  if (id !== undefined && typeof id !== 'string') return { refusal: 'id must be a string or a number.' };
  if (!isJsonObject(input)) return { refusal: 'input must be an object.' };
  if (
    !isJsonArray(unset) ||
    unset.length > maxUnsetFields ||
    !unset.every((name) => typeof name === 'string')
  ) {
    return { refusal: `unset must be a list of at most ${maxUnsetFields} field names.` };
  }
  if (typeof dryRun !== 'boolean') return { refusal: 'dry_run must be true or false.' };
  return { action, id, input, unset, dryRun };
}
