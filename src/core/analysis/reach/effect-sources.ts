import type { Expression } from '../../expression/expression.js';
import type { ActionEffect, NamedAction } from '../../contract/contract.js';
import { flowOf } from './flow.js';
import { effectFrame } from './frames.js';
import { asValue, eitherWay, repeated, type Source } from './sources.js';

/** A part of an effect, and what it depends on when no person has agreed. */
export interface EffectPart {
  readonly key: 'set' | 'id' | 'when' | 'for_each';
  readonly expression: Expression;
  readonly sources: readonly Source[];
}

/** What decides the value that the effect gives a field. */
export function decidingValue(action: NamedAction, effect: ActionEffect, field: string): EffectPart[] {
  const expression = effect.set.get(field)?.value;
  if (!expression) return [];
  const { frame, list } = effectFrame(action, effect);
  const sources = asValue(expression.node.type, flowOf(expression.node, frame).sources);
  // A value that builds on what an earlier turn of the loop wrote grows with the list.
  const builds = sources.some((source) => source.kind === 'field' && source.entity === effect.entity);
  const grows = builds && effect.operation === 'update';
  return [{ key: 'set', expression, sources: grows ? repeated(sources, list) : sources }];
}

/** What decides which records a create makes. */
export function decidingExistence(action: NamedAction, effect: ActionEffect): EffectPart[] {
  const { frame, list } = effectFrame(action, effect);
  const partOf = (key: EffectPart['key'], expression: Expression | undefined): EffectPart[] =>
    expression ? [{ key, expression, sources: eitherWay(flowOf(expression.node, frame).sources) }] : [];
  const { target, when, forEach } = effect;
  const loop: EffectPart[] = forEach ? [{ key: 'for_each', expression: forEach.list, sources: list }] : [];
  return [...partOf('id', target), ...partOf('when', when), ...loop];
}
