/**
 * The text that is sealed for a kept request. These interfaces are the format: a member is never renamed, and
 * a change of meaning takes a new `format`.
 */
import type { Identity } from '../../core/decision/actor.js';
import type { Proposal } from '../../core/decision/decision.js';
import { Gathered } from '../../core/decision/missing.js';
import { CountersignError } from '../../core/error.js';
import type { JsonObject } from '../../core/values/json.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import type { Values } from '../../core/values/value.js';
import { copyRecollection, type StoredRecollection } from '../approvals/held-format.js';
import { decodeIdentity, encodeIdentity, type StoredIdentity } from '../approvals/identity-format.js';

const format = 1;

/** What one decision was asked, and what it was told from outside the store. */
export interface KeptRequest {
  readonly identity: Identity;
  /** Without bound fields. Absent for an approval, whose identity is the approver's. */
  readonly proposal?: Proposal;
  readonly gathered?: Gathered;
  /** The ids that were made for its records and calls, in order. */
  readonly newIds: readonly string[];
}

interface Stored {
  readonly format: number;
  readonly identity: StoredIdentity;
  /** This and `input` hold exact numbers, so they are JSON text within the JSON. */
  readonly claims: string;
  readonly proposal?: {
    readonly action: string;
    readonly id?: string;
    readonly input: string;
    readonly unset: readonly string[];
  };
  readonly facts?: readonly (readonly [key: string, answer: Values | null])[];
  readonly recollection?: StoredRecollection;
  readonly newIds: readonly string[];
}

export function encodeRequest({ identity, proposal, gathered, newIds }: KeptRequest): string {
  return JSON.stringify({
    format,
    identity: encodeIdentity(identity),
    claims: stringifyJson(identity.claims),
    proposal: proposal && {
      action: proposal.action,
      id: proposal.id,
      input: stringifyJson(proposal.input),
      unset: proposal.unset,
    },
    facts: gathered?.facts.size ? [...gathered.facts] : undefined,
    recollection: gathered?.conversation && copyRecollection(gathered.conversation),
    newIds,
  } satisfies Stored);
}

export function decodeRequest(text: string): KeptRequest {
  const stored = JSON.parse(text) as Stored;
  if (stored.format !== format)
    throw new CountersignError(
      'database_too_new',
      `A kept request has format ${stored.format}. Upgrade Countersign.`,
    );
  const { proposal, facts = [], recollection, newIds } = stored;
  const gathered = new Gathered();
  for (const [key, answer] of facts) gathered.addFact({ key }, answer);
  if (recollection) gathered.addConversation(copyRecollection(recollection));
  return {
    identity: { ...decodeIdentity(stored.identity), claims: parseJson(stored.claims) as JsonObject },
    proposal: proposal && { ...proposal, input: parseJson(proposal.input) as JsonObject, dryRun: false },
    gathered,
    newIds,
  };
}
