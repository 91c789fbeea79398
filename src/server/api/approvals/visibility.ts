import type { Contract } from '../../../core/contract/contract.js';
import type { Actor } from '../../../core/decision/actor.js';
import type { Held } from '../../../core/decision/approval/held.js';
import { readableSources } from '../../../core/decision/approval/lineage.js';
import { own, type Value } from '../../../core/values/value.js';
import { canonicalJson } from '../../../core/values/canonical.js';

/** Whether a value comes only from records that the approver may read. `source` is its place in the lineage. */
export type IsVisible = (source: number | undefined, value: Value | undefined) => boolean;

export function visibilityFor(contract: Contract, held: Held, approver: Actor, now: string): IsVisible {
  if (held.lineage) {
    const readable = readableSources(contract, held.lineage, approver, now);
    return (source) => source !== undefined && readable[source] === true;
  }
  // Format 1 does not say where values came from, so only those that the proposer gave are safe to show.
  const data = held.input ?? held.writes[0]?.data ?? {};
  const unsigned = (value: Value | undefined): string => canonicalJson(value ?? null).replace(/^"-/, '"');
  const given = Object.keys(held.proposal.input).filter((name) => held.proposal.input[name] !== null);
  const texts = new Set(given.map((name) => unsigned(own(data, name))));
  return (_, value) => texts.has(unsigned(value));
}
