import type { Field, Move } from '../../contract/contract.js';
import type { Candidate } from './candidate.js';
import { holdsWithoutFlags } from './check.js';
import type { Proposal } from '../decision.js';
import { enforce } from './enforce.js';
import { isSetByEffect } from '../actions/set-by-effect.js';
import { ownerOfMove } from '../approval/approvers.js';

const rule = 'transition';

/**
 * An effect that sets a state asks for a move, also to the state that the record is in: the move guards all
 * that the action does. A plain update that sends the state back asks for none, and carries nothing else past one.
 */
export function checkTransitions(candidate: Candidate, proposal: Proposal): void {
  for (const field of candidate.entity.fields.values()) {
    if (!field.transitions) continue;
    if (!candidate.changed(field.name) && !isSetByEffect(candidate, proposal, field.name)) continue;
    if (candidate.old) checkMove(candidate, field, field.transitions.moves);
    else checkInitial(candidate, field, field.transitions.initial);
  }
}

function checkInitial(candidate: Candidate, { name }: Field, initial: readonly string[] | undefined): void {
  const { draft, entity } = candidate;
  const value = candidate.get(name) as string;
  if (draft.actor.kind !== 'agent' || !initial || initial.includes(value)) return;
  const message = `A new ${entity.name} must start with ${name} as one of: ${initial.join(', ')}.`;
  candidate.findings.deny('check', { rule, field: name, value, message });
}

function checkMove(candidate: Candidate, { name }: Field, moves: readonly Move[]): void {
  const { draft, entity, id } = candidate;
  const [from, to] = [candidate.previous(name), candidate.get(name)] as [string, string];
  const open = moves.filter(
    (move) =>
      move.from.includes(from) &&
      (!move.roles || draft.actor.roles.some((role) => move.roles?.includes(role.name))),
  );
  const declared = open.filter((move) => move.to.includes(to));
  const usable = declared.filter(
    ({ when }) => !when || draft.hiddenRecords.holds(when.evaluate, candidate.context()) === true,
  );
  if (usable.some(({ approval }) => !approval)) return;

  const enforcement = usable[0]?.approval;
  if (enforcement) {
    const message = `This change of the ${entity.name}'s ${name} needs approval.`;
    const owner = ownerOfMove(entity.name, name, enforcement);
    const passedOver = declared.filter(
      ({ approval }, at) => !approval || at < declared.findIndex((move) => usable.includes(move)),
    );
    const byFlag = passedOver.some(({ when }) => when && holdsWithoutFlags(draft, when, candidate.context()));
    enforce(
      candidate,
      { name: rule, message, enforcement },
      { stage: 'check', owner, field: name, value: to, byFlag, context: candidate.context() },
    );
    return;
  }
  const stays = from === to && declared.length === 0 ? ' It has this value already.' : '';
  const advice = draft.readableRecord(entity.name, id) ? stays + adviceOn(open, declared) : '';
  const message = `The ${entity.name}'s ${name} cannot make this move.${advice}`;
  candidate.findings.deny('check', { rule, field: name, value: to, message });
}

/** It tells of the present state, so it is only for those who may read that. */
function adviceOn(open: readonly Move[], declared: readonly Move[]): string {
  if (declared.length > 0)
    return ` It needs: ${declared.map(({ when }) => when?.source.trim()).join(', or ')}`;
  const targets = [...new Set(open.flatMap(({ to }) => to))];
  return targets.length > 0
    ? ` It may move to: ${targets.join(', ')}.`
    : ' This token has no move from its present value.';
}
