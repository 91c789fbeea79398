import { operandsOfBind } from '../../contract/bind-operands.js';
import type { Fact } from '../../contract/connector.js';
import type { Field } from '../../contract/contract.js';
import {
  holdsOnlyRecords,
  referencesIn,
  referredEntities,
  type Reference,
} from '../../contract/references.js';
import { readsOnlyActor } from '../../expression/check/lookup.js';
import type { Expression } from '../../expression/expression.js';
import { proposed, sameValue, type Candidate } from './candidate.js';
import type { Proposal } from '../decision.js';
import { derive } from './derive.js';
import { resolveFact } from './facts.js';
import { readValue } from '../../contract/field-value.js';
import { isSetByEffect } from '../actions/set-by-effect.js';
import { recordKey } from '../state/state.js';
import { particularsOf, placeOfReference, scopeOfRule } from '../answers/messages.js';

/** References first, so that no rule is ever evaluated on a record that the actor may not read. */
export function applyBindings(candidate: Candidate, proposal: Proposal, facts: readonly Fact[] = []): void {
  const { fields, boundFields } = candidate.entity;
  for (const field of fields.values()) if (!field.bind) resolveReference(candidate, field, proposal);
  for (const fact of facts) resolveFact(candidate, fact);
  for (const field of boundFields) {
    derive(candidate, field);
    resolveReference(candidate, field, proposal);
    reportOverride(candidate, field, proposal);
  }
  for (const field of fields.values()) {
    keepImmutable(candidate, field, proposal);
    runAssert(candidate, field, proposal);
  }
}

function resolveReference(candidate: Candidate, field: Field, proposal: Proposal): void {
  const { name, shape } = field;
  if (referredEntities(shape).length === 0) return;
  const isAnchor = candidate.old !== undefined && anchorsAChange(candidate, name);
  if (!isAnchor && !candidate.changed(name)) return;
  const { draft } = candidate;
  const keyOf = ({ entity, id }: Reference): string => recordKey(entity, id);
  const previous = isAnchor ? undefined : candidate.previous(name);
  const settled = previous === undefined ? undefined : new Set(referencesIn(shape, previous).map(keyOf));
  const byServer = isChosenByServer(candidate, field);
  const [missing] = referencesIn(shape, candidate.get(name)).filter(
    (each) =>
      !settled?.has(keyOf(each)) &&
      !(byServer
        ? !draft.isBeyondPins(each.entity, each.id) && draft.record(each.entity, each.id)
        : draft.readableRecord(each.entity, each.id)),
  );
  if (!missing) return;
  // A move is reported even to a record that is not there, so the two cannot be told apart.
  keepImmutable(candidate, field, proposal);
  const isSent =
    !field.bind && !candidate.cause && proposed(proposal, name) !== undefined && !draft.approving;
  const place = isSent && placeOfReference(shape, candidate.get(name), missing);
  const particulars = place ? { item: name + place } : undefined;
  candidate.discard(name);
  const subject = shape.type === 'reference' ? name : `Each ${missing.entity} in ${name}`;
  const message = `${subject} must be the id of a ${missing.entity} that this token may read.`;
  candidate.findings.deny('param_binding', {
    rule: 'reference',
    field: name,
    value: missing.id,
    message,
    particulars,
  });
}

/** Its references cannot be the caller's guess, so they may lie outside the caller's scope. */
function isChosenByServer(candidate: Candidate, { name, shape, bind }: Field): boolean {
  if (bind) return [...bind.variables].every((each) => ['actor', 'now', 'old'].includes(each));
  if (!candidate.cause) return false;
  const value = candidate.cause.effect.set.get(name)?.value;
  return !value || readsOnlyActor(value.node) || holdsOnlyRecords(shape, value.node.type);
}

/**
 * Whether the update draws on this reference's record, or runs a rule that reads it. The actor must then still be
 * able to read that record, although the reference stays the same.
 */
function anchorsAChange(candidate: Candidate, reference: string): boolean {
  const { fields, boundFields, draws } = candidate.entity;
  const moving = new Set([...fields.keys()].filter((name) => candidate.changed(name)));
  const moves = (rule: Expression): boolean => [...rule.variables].some((name) => moving.has(name));
  for (const { name } of boundFields)
    if (operandsOfBind(candidate.entity, name).some((operand) => moving.has(operand))) moving.add(name);
  const probes = ({ name, assert, bind }: Field): boolean =>
    [assert, bind].some((rule) => rule?.variables.has(reference) && (moving.has(name) || moves(rule)));
  return (
    draws.some((draw) => draw.reference === reference && moving.has(draw.field)) ||
    [...fields.values()].some(probes)
  );
}

function reportOverride(candidate: Candidate, field: Field, proposal: Proposal): void {
  const { name, shape } = field;
  const json = proposed(proposal, name);
  const bound = candidate.isBlindTo(field) ? undefined : candidate.get(name);
  const agrees =
    json === undefined
      ? !proposal.unset.includes(name)
      : bound !== undefined && sameValue(readValue(shape, json), bound);
  if (agrees) return;
  candidate.findings.add({
    stage: 'param_binding',
    rule: 'bind',
    field: name,
    effect: 'override',
    value: json,
    message: `${name} is set by the server, so the proposed value was dropped. Leave it out.`,
  });
}

function keepImmutable(candidate: Candidate, field: Field, proposal: Proposal): void {
  const { name } = field;
  if (candidate.previous(name) === undefined) return;
  if (!field.immutableAfterSet && !candidate.entity.draws.some((draw) => draw.reference === name)) return;
  if (!candidate.changed(name) && !isGuess(candidate, field, proposal)) return;
  if (candidate.unusable.has(name) && !proposal.unset.includes(name)) return;
  const value = candidate.get(name);
  const message = `${name} cannot be changed once it is set.`;
  candidate.findings.deny('param_binding', { rule: 'immutable_after_set', field: name, value, message });
}

/** Were the right value to pass, the caller could find out what a field holds that it may not read. */
function isGuess(candidate: Candidate, field: Field, proposal: Proposal): boolean {
  const { draft, entity, id, cause } = candidate;
  if (field.bind || proposed(proposal, field.name) === undefined) return false;
  if (candidate.isBlindTo(field)) return true;
  const value = cause?.effect.set.get(field.name)?.value;
  return (
    value !== undefined &&
    draft.actor.kind === 'agent' &&
    !readsOnlyActor(value.node) &&
    !draft.readableRecord(entity.name, id) &&
    isSetByEffect(candidate, proposal, field.name)
  );
}

function runAssert(candidate: Candidate, { name, assert, bind }: Field, proposal: Proposal): void {
  const value = candidate.get(name);
  if (!assert || value === undefined) return;
  if (candidate.lacksOperandOf(assert)) return;
  if (!candidate.changed(name) && !candidate.changedOperandOf(assert)) return;
  const result = candidate.draft.hiddenRecords.holds(assert.evaluate, candidate.context(value));
  if (result === true) return;
  const verdict = result === false ? 'must satisfy' : 'could not be checked against';
  candidate.findings.deny('param_binding', {
    rule: 'assert',
    field: name,
    value: (bind ? undefined : proposed(proposal, name)) ?? value,
    message: `${name} ${verdict}: ${assert.source.trim()}`,
    particulars: particularsOf(candidate.draft, { assert }, scopeOfRule(candidate, name)),
  });
}
