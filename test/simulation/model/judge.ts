import { isDeepStrictEqual } from 'node:util';
import { tryProposal } from './actions.js';
import { shownBy } from './shown.js';
import { Trial, type Write } from './trial.js';
import type { Caller, Held, Hold, Proposal, Request, World } from './world.js';

const maxOpenProposals = 100;

/** All that the model takes from a log entry: its time, and the ids that the service made up. */
export interface Occasion {
  nowMs: number;
  decision: string;
  newId: (place: number) => string;
}

export interface Verdict {
  /** `repeated` and `key_reused` are answers that leave no log entry. */
  outcome: 'allowed' | 'pending' | 'denied' | 'repeated' | 'key_reused';
  decision?: string;
  findings?: string[];
  writes?: Write[];
  repeatsMove?: boolean;
  /** Changes the world. Judging does not. */
  apply?: () => void;
}

export function judge(world: World, request: Request, occasion: Occasion): Verdict {
  if (request.kind === 'propose') return proposeOnce(world, request, occasion);
  if (request.kind === 'review') return review(world, request, occasion);
  if (request.kind === 'expire') {
    const isDue = occasion.nowMs >= (world.held.get(request.id)?.expiresMs ?? Infinity);
    return isDue ? end(world, request.id, 'expired') : { outcome: 'repeated', decision: request.id };
  }
  if (!request.by.roles.includes('manager')) return refuse(occasion);
  const apply = () => (request.lift ? world.frozen.delete(request.user) : world.frozen.add(request.user));
  return { outcome: 'allowed', decision: occasion.decision, apply };
}

function proposeOnce(world: World, proposal: Proposal, occasion: Occasion): Verdict {
  if (proposal.key === undefined) return proposeAnew(world, proposal, occasion);
  const key = `${proposal.by.kind} ${proposal.by.name} ${proposal.key}`;
  const earlier = world.answered.get(key);
  if (earlier) {
    const isSame = isDeepStrictEqual(earlier.proposal, proposal);
    return isSame ? { outcome: 'repeated', decision: earlier.decision } : { outcome: 'key_reused' };
  }
  const verdict = proposeAnew(world, proposal, occasion);
  return also(verdict, () => world.answered.set(key, { proposal, decision: verdict.decision }));
}

/** What is held already is not held again, and what was rejected stays so until it would have expired. */
function proposeAnew(world: World, proposal: Proposal, occasion: Occasion): Verdict {
  const asked = ({ by, action, id, input }: Proposal) => [
    by.kind,
    by.name,
    action,
    id,
    { ...input, owner: null },
  ];
  const isSame = (held: Held) =>
    held.expiresMs > occasion.nowMs && isDeepStrictEqual(asked(held.proposal), asked(proposal));
  const isFrozen =
    proposal.by.kind === 'agent' && (world.frozen.has(proposal.by.name) || world.frozen.has(null));
  if (isFrozen) return propose(world, proposal, occasion);
  if (world.rejected.some(isSame))
    return { outcome: 'denied', decision: occasion.decision, findings: ['deny rejected'] };
  const [id, held] = [...world.held].find(([, each]) => isSame(each)) ?? [];
  const verdict = propose(world, proposal, occasion);
  if (!id || proposal.dryRun) return verdict;
  if (verdict.outcome === 'allowed') return also({ ...verdict, decision: id }, () => world.held.delete(id));
  const isStopped = verdict.findings.some(
    (finding) => finding === 'deny grant' || finding.startsWith('freeze'),
  );
  if (isStopped) return verdict;
  const overrides = verdict.findings.filter((finding) => finding.startsWith('override'));
  if (overrides.length === 0) return { outcome: 'repeated', decision: id };
  const awaited = held.holds
    .filter(({ approvedAs }) => !approvedAs)
    .map(({ rule }) => `confirm ${rule.name}`);
  return { outcome: 'pending', decision: id, findings: [...overrides, ...awaited] };
}

function propose(world: World, proposal: Proposal, occasion: Occasion, approved?: Held): Verdict {
  const { nowMs, decision, newId } = occasion;
  const trial = new Trial(world, proposal, newId, approved?.holds);
  tryProposal(trial, nowMs);
  const isHeld = trial.holds.length > 0;
  if (!trial.denied && approved && (isHeld || !isDeepStrictEqual(shownBy(trial), approved.shown)))
    trial.deny('approval', 'stale');
  const open = [...world.held.values()].filter(
    (held) => held.proposal.by.name === proposal.by.name && held.expiresMs > nowMs,
  );
  if (!trial.denied && isHeld && open.length >= maxOpenProposals) trial.deny('limit', 'open_proposals');

  const outcome = trial.denied ? 'denied' : isHeld ? 'pending' : 'allowed';
  const verdict = { outcome, decision, findings: trial.reported, repeatsMove: trial.repeatsMove } as const;
  if (proposal.dryRun) return verdict;
  if (outcome === 'denied') {
    const freezes = trial.findings.some(({ effect }) => effect === 'freeze');
    return freezes ? also(verdict, () => world.frozen.add(proposal.by.name)) : verdict;
  }
  if (outcome === 'pending') {
    const expiresMs = nowMs + 1000 * Math.min(...trial.holds.map(({ rule }) => rule.expiresSeconds));
    // An override is reported once: the dropped value is not kept.
    const input = { ...proposal.input };
    delete input.owner;
    const held = { proposal: { ...proposal, input }, expiresMs, holds: trial.holds, shown: shownBy(trial) };
    return also(verdict, () => world.held.set(decision, held));
  }
  return also({ ...verdict, writes: trial.writes }, () => {
    world.rows = trial.rows;
    world.drawn = trial.drawn;
    world.uses.push(...trial.uses);
  });
}

function review(world: World, request: Extract<Request, { kind: 'review' }>, occasion: Occasion): Verdict {
  const { by, id, verdict } = request;
  if (by.kind !== 'human') return refuse(occasion);
  const held = world.held.get(id);
  if (!held) return { outcome: 'repeated', decision: id };
  const capacity = capacityOf(by, held);
  const mayApprove = ({ rule }: Hold) => rule.approvers.includes(capacity);
  if (!held.holds.some(mayApprove)) return refuse(occasion);
  if (occasion.nowMs >= held.expiresMs) return end(world, id, 'expired');
  if (verdict === 'reject') return also(end(world, id, 'rejected'), () => world.rejected.push(held));

  const settles = (hold: Hold) => !hold.approvedAs && mayApprove(hold);
  if (!held.holds.some(settles)) return { outcome: 'repeated', decision: id };
  const holds = held.holds.map((hold) => (settles(hold) ? { ...hold, approvedAs: capacity } : hold));
  const findings = holds.filter((hold) => !hold.approvedAs).map(({ rule }) => `confirm ${rule.name}`);
  if (findings.length > 0)
    return {
      outcome: 'pending',
      decision: id,
      findings,
      apply: () => world.held.set(id, { ...held, holds }),
    };
  const again = propose(world, held.proposal, { ...occasion, decision: id }, { ...held, holds });
  return also(again, () => world.held.delete(id));
}

/** Nobody approves their own proposal as a manager. */
function capacityOf({ name, roles }: Caller, { proposal }: Held): string {
  return name === proposal.by.name ? 'user' : roles.includes('manager') ? 'manager' : 'stranger';
}

function refuse({ decision }: Occasion): Verdict {
  return { outcome: 'denied', decision, findings: ['deny grant'] };
}

function end(world: World, id: string, rule: string): Verdict {
  return { outcome: 'denied', decision: id, findings: [`deny ${rule}`], apply: () => world.held.delete(id) };
}

function also(verdict: Verdict, change: () => unknown): Verdict {
  const apply = () => {
    verdict.apply?.();
    change();
  };
  return { ...verdict, apply };
}
