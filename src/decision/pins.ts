import type { Field } from '../contract/contract.js';
import { canonicalJson } from '../log/canonical.js';
import type { Json } from '../json/json.js';
import { Decimal } from '../expression/decimal.js';
import type { Node } from '../expression/node.js';
import { childrenOf } from '../expression/walk.js';
import { proposed, type Candidate } from './candidate.js';
import type { Proposal } from './decision.js';
import type { Draft } from './draft.js';

/** What an approver agrees to, as text that is equal exactly when that is unchanged. */
export function pinsOf(draft: Draft): string {
  return canonicalJson(draft.pins.map((pin) => pin()));
}

/**
 * The proposed fields and what is derived from them. Fields that the write leaves alone may move,
 * and so may the clock; of a running balance, only the change is agreed.
 */
export function pinOfCandidate(candidate: Candidate, proposal: Pick<Proposal, 'input' | 'unset'>): Json {
  const { entity, id, old } = candidate;
  const pinned = new Map<string, Json>();
  for (const { name, bind } of entity.fields.values()) {
    const isGiven = proposed(proposal, name) !== undefined || proposal.unset.includes(name);
    if (!bind && isGiven) pinned.set(name, candidate.get(name) ?? null);
  }
  const clocked = new Set(['now']);
  for (const field of entity.boundFields) {
    const reads = [...(field.bind?.variables ?? [])];
    if (old && !reads.some((name) => pinned.has(name))) continue;
    if (reads.some((name) => clocked.has(name))) clocked.add(field.name);
    const tellsTime = clocked.has(field.name) && ['date', 'datetime', 'string'].includes(field.shape.type);
    pinned.set(field.name, tellsTime ? null : derivedPin(candidate, field));
  }
  return [entity.name, id, [...pinned]];
}

function derivedPin(candidate: Candidate, { name, bind }: Field): Json {
  const [before, after] = [candidate.previous(name), candidate.get(name)];
  const isNumber = bind?.node.type.kind === 'integer' || bind?.node.type.kind === 'decimal';
  if (!isNumber || !readsOld(bind.node, name) || typeof before !== 'string') return after ?? null;
  return { change: new Decimal(after as string).minus(before).toFixed() };
}

function readsOld(node: Node, field: string): boolean {
  const isIt =
    node.kind === 'select' &&
    node.member === field &&
    node.target.kind === 'variable' &&
    node.target.name === 'old';
  return isIt || childrenOf(node).some((child) => readsOld(child, field));
}
