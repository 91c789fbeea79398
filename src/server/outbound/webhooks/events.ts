import { freezeId, type FreezeTarget } from '../../../core/decision/freeze.js';
import type { DecisionLeaf, Leaf } from '../../../core/log/leaf.js';
import type { TreeHead } from '../../../store/log/log-store.js';
import { checkpointType, eventTypes, type EventType } from '../../platform/settings/webhook-settings.js';
import { presentHold } from '../../../core/decision/present.js';

export interface WebhookEvent {
  /** The same on every replica and at every attempt. */
  readonly id: string;
  readonly type: EventType | typeof checkpointType | 'log.pruned';
  readonly timestamp: string;
  readonly data: object;
}

type Describe = (leaf: Leaf) => object | undefined;

/** For each type, the data of the event that a leaf gives rise to, if it does. */
const describers = {
  'proposal.held': ofDecision(({ outcome, held, review, repeats }) =>
    outcome === 'pending' && held && !review && !repeats
      ? {
          expires_at: held.expires_at,
          awaiting: held.holds.map(presentHold),
        }
      : undefined,
  ),
  'proposal.denied': ofDecision(({ outcome, review, undoes }) =>
    outcome === 'denied' ? { review, undoes } : undefined,
  ),
  'agent.frozen': ofDecision(({ action, freeze, findings, actor, agent }) => {
    if (freeze) return action === 'agents:freeze' ? about(freeze) : undefined;
    return findings.some(({ effect }) => effect === 'freeze')
      ? about({ actor, agent: agent ?? '' })
      : undefined;
  }),
  'agent.unfrozen': ofDecision(({ action, freeze }) =>
    freeze && action === 'agents:lift' ? about(freeze) : undefined,
  ),
  'decision.undone': ofDecision(({ outcome, undoes, records }) =>
    undoes && outcome === 'allowed'
      ? { undoes, records: records.map(({ operation, entity, id }) => ({ operation, entity, id })) }
      : undefined,
  ),
} satisfies Record<EventType, Describe>;

/** `hash` is the start of the leaf's hash, which keeps ids apart where two logs tell one receiver. */
export function eventsOf(leaf: Leaf, position: number, hash: string): WebhookEvent[] {
  return eventTypes.flatMap((type) => {
    const data = describers[type](leaf);
    const id = `msg_${position}_${hash}_${type.replace('.', '_')}`;
    return data ? [{ id, type, timestamp: leaf.at, data: { position, ...data } }] : [];
  });
}

export function checkpointEvent({ size, root, at }: TreeHead, checkpoint: string): WebhookEvent {
  const id = `msg_${size}_${root.toString('hex', 0, 8)}_log_checkpoint`;
  return { id, type: checkpointType, timestamp: at.toISOString(), data: { size, checkpoint } };
}

/** Is sent whatever the endpoint has asked for, since events that it wanted may have been among those entries. */
export function prunedEvent(first: number, end: number, at: string): WebhookEvent {
  return {
    id: `msg_${first}_${end}_log_pruned`,
    type: 'log.pruned',
    timestamp: at,
    data: { first, last: end - 1 },
  };
}

/** A dry run holds, denies and freezes nothing. Hashes stay behind: they are for auditors. */
function ofDecision(particulars: (leaf: DecisionLeaf) => object | undefined): Describe {
  return (leaf) => {
    if (leaf.type !== 'decision' || leaf.dry_run) return undefined;
    const more = particulars(leaf);
    if (!more) return undefined;
    const { decision, action, actor, agent, contract, trace_id } = leaf;
    const findings = leaf.findings.map(({ stage, rule, field, effect, message, value_masked }) => {
      return { stage, rule, field, effect, message, value_masked };
    });
    return { proposal: decision, action, actor, agent, contract, trace_id, findings, ...more };
  };
}

function about(target: FreezeTarget): object {
  return { freeze: { id: freezeId(target), ...target } };
}
