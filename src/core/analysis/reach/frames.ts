import type { ActionEffect, Entity, Fact, Field, NamedAction } from '../../contract/contract.js';
import { referredEntities } from '../../contract/references.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { isScoped } from './fetched.js';
import type { Flow, Frame } from './flow-types.js';
import { flowOf, withVariable } from './flow.js';
import { eitherWay, inputsOf, selecting, type Source } from './sources.js';

/** For a rule of an entity, whose inputs are the record's own fields. `value` is the field of an assert. */
export function entityFrame(entity: Entity, value?: Field): Frame {
  const { fields } = entity;
  const flowOfFields = (named: readonly (Field | undefined)[], old: boolean): Flow => ({
    sources: named.flatMap((field): Source[] =>
      field
        ? [
            {
              kind: 'input',
              name: field.name,
              influence: 'free',
              ...(old && { old }),
              sense:
                isNumberShape(field.shape) || ['date', 'datetime'].includes(field.shape.type)
                  ? 'rises'
                  : undefined,
            },
            ...picksBy(entity, field),
          ]
        : [],
    ),
  });
  return {
    flowOf(variable, member) {
      const isBundle = variable === 'old' || (variable === 'record' && !fields.has(variable));
      if (isBundle)
        return flowOfFields(
          member === undefined ? [...fields.values()] : [fields.get(member)],
          variable === 'old',
        );
      if (member !== undefined) return undefined;
      return flowOfFields([(variable === 'value' ? value : undefined) ?? fields.get(variable)], false);
    },
  };
}

const framesByAction = new WeakMap<NamedAction, Frame>();

/** For a rule of an action. A `let` or a bound input stands for what it is made from. */
export function actionFrame(action: NamedAction): Frame {
  const { input, facts, lets } = action;
  const known = new Map<string, Flow>();
  const resolve = (name: string): Flow => {
    const fact = facts.find((each) => each.name === name);
    if (fact) return factFlow(fact, frame);
    const field = input.fields.get(name);
    const expression = field ? field.bind : lets.get(name);
    const picks = field ? picksBy(input, field) : [];
    if (!expression) return { sources: field ? [{ kind: 'input', name, influence: 'free' }, ...picks] : [] };
    const flow = flowOf(expression.node, frame);
    return { ...flow, sources: [...flow.sources, ...picks] };
  };
  const named = (name: string): Flow => {
    const flow = known.get(name) ?? resolve(name);
    known.set(name, flow);
    return flow;
  };
  const frame: Frame = framesByAction.get(action) ?? {
    flowOf(variable, member) {
      if (variable !== 'input' || input.fields.has(variable) || lets.has(variable))
        return member === undefined ? named(variable) : undefined;
      if (member !== undefined) return named(member);
      return { sources: [...input.fields.keys()].flatMap((name) => named(name).sources) };
    },
  };
  framesByAction.set(action, frame);
  return frame;
}

/** The other side holds a fact, so its arguments only choose it. Within a `scope`, any choice is allowed. */
function factFlow(fact: Fact, frame: Frame): Flow {
  const sources = eitherWay(
    [...fact.args.values()].flatMap(({ value }) => flowOf(value.node, frame).sources),
  );
  return { sources: selecting(isScoped(fact) ? inputsOf(sources) : sources, 'chosen'), stored: true };
}

/** For an effect that runs with no person involved. `list` is what it repeats over. */
export function effectFrame(
  action: NamedAction,
  effect: ActionEffect,
): { frame: Frame; list: readonly Source[] } {
  let frame: Frame = { ...actionFrame(action), unapproved: true };
  // A call is not among the effects, and sees them all.
  const at = action.effects.indexOf(effect);
  for (const { named, when } of at < 0 ? action.effects : action.effects.slice(0, at)) {
    if (named === undefined || !when) continue;
    frame = withVariable(frame, named, {
      sources: [],
      presence: eitherWay(flowOf(when.node, frame).sources),
    });
  }
  const { forEach } = effect;
  if (!forEach) return { frame, list: [] };
  const flow = flowOf(forEach.list.node, frame);
  const list = eitherWay(flow.sources);
  return { frame: withVariable(frame, forEach.as, { ...flow, sources: list }), list };
}

/** A reference that is bound with no sibling's help is the server's choice, and no read scope applies. */
export function picksBy({ fields }: Entity, { shape, bind }: Field): Source[] {
  const chosen = !bind || [...bind.variables].some((name) => fields.has(name));
  return chosen ? referredEntities(shape).map((entity) => ({ kind: 'pick', entity })) : [];
}
