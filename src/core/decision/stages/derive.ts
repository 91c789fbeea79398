import { operandsOfBind } from '../../contract/bind-operands.js';
import type { Field } from '../../contract/contract.js';
import { tokenKinds } from '../../contract/sections/actor.js';
import type { Expression } from '../../expression/expression.js';
import { own, type Value, type Values } from '../../values/value.js';
import { membersRead } from '../../expression/walk.js';
import { sameValue, type Candidate } from './candidate.js';
import { readValue } from '../../contract/field-value.js';

/** Gives a bound field its value: on create, and on each update that changes what it is derived from. */
export function derive(candidate: Candidate, field: Field): void {
  const { name, bind } = field;
  const { entity, old } = candidate;
  if (!bind || (old && !operandsOfBind(entity, name).some((operand) => candidate.changed(operand)))) return;
  if (candidate.lacksOperandOf(bind)) {
    candidate.discard(name);
    return;
  }
  const refuse = (message: string): void => {
    candidate.discard(name);
    candidate.findings.deny('param_binding', { rule: 'bind', field: name, message });
  };
  const value =
    old && bind.variables.has('actor')
      ? asCreator(candidate, field, bind)
      : bind.evaluate(candidate.context());
  if (value === null)
    refuse(
      `${name} is derived from whoever created this ${entity.name}, so this token cannot change what it depends on.`,
    );
  else if (value === undefined) refuse(`${name} could not be derived from ${bind.source.trim()}.`);
  else candidate.assign(field, value);
}

/**
 * In a `bind`, `actor` stays the record's creator, so that an update by someone else neither takes the
 * record over nor gives it another key. Where the record does not say who that was, the present actor stands
 * in only if it would have derived the stored value too, as a token of some kind. Otherwise the result is `null`.
 */
function asCreator(candidate: Candidate, { name, shape }: Field, bind: Expression): Value | undefined | null {
  const present = candidate.draft.actor.values;
  const recorded = recordedCreator(candidate.entity.boundFields, (each) => candidate.previous(each));
  let actor = { ...present, ...recorded };
  const now = candidate.context();
  let actorReads = 0;
  const evaluate = (variable: (each: string) => Value | undefined): Value | undefined =>
    bind.evaluate({
      ...now,
      variable: (each) => {
        if (each !== 'actor') return variable(each);
        actorReads += 1;
        return actor;
      },
    });
  const value = evaluate((each) => now.variable(each));

  const names = ['id', 'user_name'].filter((member) => member in recorded);
  const isCreator =
    names.length > 0 && names.every((member) => own(recorded, member) === own(present, member));
  if (isCreator || [...membersRead(bind.node, 'actor')].every((member) => member in recorded)) return value;

  const reproduces = (old: Value | undefined): boolean => {
    const derived = evaluate((each) => {
      if (each === 'old') return old;
      return candidate.entity.fields.has(each) ? candidate.previous(each) : now.variable(each);
    });
    return derived !== undefined && sameValue(readValue(shape, derived), candidate.previous(name));
  };
  const fits = (): boolean => reproduces(now.variable('old')) || actorReads === 0 || reproduces(undefined);
  if (fits()) return value;
  // There are few kinds, so the stored value can tell which the creator's was.
  const [first = null, ...others] = tokenKinds.flatMap((kind) => {
    actor = { ...present, kind, ...recorded };
    return fits() ? [evaluate((each) => now.variable(each))] : [];
  });
  return first !== null && others.every((other) => sameValue(other, first)) ? first : null;
}

/** The members of `actor` that the stored record holds in fields bound to them, as `owner` to `actor.user_name`. */
export function recordedCreator(
  bound: readonly Field[],
  stored: (name: string) => Value | undefined,
): Values {
  return Object.fromEntries(
    bound.flatMap(({ name, bind }) => {
      const node = bind?.node.kind === 'lookup' ? bind.node.key : bind?.node;
      const value = stored(name);
      const isMember =
        node?.kind === 'select' && node.target.kind === 'variable' && node.target.name === 'actor';
      return isMember && value !== undefined ? [[node.member, value]] : [];
    }),
  );
}
