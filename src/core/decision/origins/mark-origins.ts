import type { CallEffect } from '../../contract/connector.js';
import type { Field, NamedAction } from '../../contract/contract.js';
import type { Context } from '../../expression/expression.js';
import { own, type Values } from '../../values/value.js';
import type { Origin, Origins } from '../../fence/fence.js';
import type { Candidate } from '../stages/candidate.js';
import { originAmong, originOf, type Sources } from './origin-flow.js';
import { holdsText, originIn, originsKey, storedOrigins } from './origins.js';

/**
 * Notes in the candidate where its untrusted text came from. A value that stays as it was keeps its
 * origin, so sending a record back neither clears an agent's text nor blames an agent for another's.
 */
export function markOrigins(candidate: Candidate, action?: NamedAction): void {
  const { draft, entity, old, cause, data } = candidate;
  const { contract } = draft;
  candidate.clear(originsKey);

  const source = (field: Field): Origin | undefined => {
    if (old && !candidate.changed(field.name)) return storedOrigins(old.data) && originIn(old.data, field);
    if (field.bind) {
      const origin: Sources['origin'] = (name, member) =>
        name === 'old' && old
          ? originAmong(entity.fields, old.data, member)
          : originOfOperand(candidate, action, name, member);
      return originOf(field.bind.node, { contract, context: candidate.context(), origin });
    }
    if (!cause) return draft.actor.kind === 'agent' ? 'agent' : undefined;
    const assigned = cause.effect.set.get(field.name);
    return assigned && originOf(assigned.value.node, cause.sources);
  };
  const mark = (field: Field): void => {
    if (!holdsText(field.shape, candidate.get(field.name))) return;
    const origin = originIn(data, field) ?? source(field);
    if (origin) data[originsKey] = { ...storedOrigins(data), [field.name]: origin };
  };
  for (const field of entity.fields.values()) if (!field.bind) mark(field);
  for (const field of entity.boundFields) mark(field);
}

/** The inputs, facts and `let` values of a named action, once its input is marked. */
export function sourcesOfAction(input: Candidate, action: NamedAction, before: Context): Sources {
  const ofLets = new Map<string, Origin | undefined>();
  const sources: Sources = {
    contract: input.draft.contract,
    context: before,
    origin: (name, member) => {
      const definition = action.lets.get(name);
      if (!definition) return originOfOperand(input, action, name, member);
      if (!ofLets.has(name)) ofLets.set(name, originOf(definition.node, sources));
      return ofLets.get(name);
    },
  };
  return sources;
}

/** `undefined` if no argument of the call holds untrusted text. */
export function originsOfArguments(effect: CallEffect, args: Values, sources: Sources): Origins | undefined {
  let origins: Record<string, Origin> | undefined;
  for (const part of effect.operation.input.fields.values()) {
    const assigned = effect.args.get(part.name);
    if (!assigned || !holdsText(part.shape, own(args, part.name))) continue;
    const origin = originIn(args, part) ?? originOf(assigned.value.node, sources);
    if (origin) (origins ??= {})[part.name] = origin;
  }
  return origins;
}

function originOfOperand(
  candidate: Candidate,
  action: NamedAction | undefined,
  name: string,
  member: string | undefined,
): Origin | undefined {
  const fact = action?.facts.find((each) => each.name === name);
  return fact
    ? originAmong(fact.operation.output.fields, candidate.get(name) as Values | undefined, member)
    : originAmong(candidate.entity.fields, candidate.data, name);
}
