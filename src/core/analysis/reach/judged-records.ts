import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { freeVariables, nodesIn } from '../../expression/walk.js';
import type { ActionEffect, NamedAction } from '../../contract/contract.js';
import { Inliner } from './inline.js';

/** An update whose record the action's rules judge by fields that the update then changes. */
export interface JudgedUpdate {
  readonly fields: readonly string[];
  /** How the action names the record. Absent: it is another one for each item of a loop. */
  readonly name?: string;
}

const byAction = new WeakMap<NamedAction, ReadonlyMap<object, JudgedUpdate>>();

/**
 * Rules see each record as it was before the action. If a proposal names one twice, as in `[e1, e1]`, both
 * copies pass a rule that only one of them should. These are the effects in which that could happen.
 */
export function judgedUpdatesOf(action: NamedAction): ReadonlyMap<object, JudgedUpdate> {
  const judged = byAction.get(action) ?? findJudged(action);
  byAction.set(action, judged);
  return judged;
}

function findJudged(action: NamedAction): Map<object, JudgedUpdate> {
  const inliner = new Inliner(action);
  const rules = [
    ...action.checks
      .filter(({ enforcement }) => enforcement.effect !== 'observe')
      .map(({ assert }) => assert),
    ...[...action.input.fields.values()].flatMap(({ assert }) => assert ?? []),
    ...[...action.effects, ...action.calls].flatMap(({ forEach }) => forEach?.list ?? []),
  ].map(({ node }) => inliner.inRule(node));

  const found = action.effects.flatMap((effect, place): [ActionEffect, JudgedUpdate][] => {
    const { operation, target, forEach, set, unset } = effect;
    if (operation !== 'update' || !target) return [];
    const name =
      forEach && target.variables.has(forEach.as)
        ? undefined
        : canonicalText(inliner.inEffect(target.node, effect));
    // An earlier effect's `when` has not seen this update either.
    const earlier = action.effects
      .slice(0, place)
      .flatMap((each) => (each.when ? [inliner.inEffect(each.when.node, each)] : []));
    // The inliner gives such names, which no contract can spell, to the items of a list.
    const isTarget = (node: Node): boolean =>
      name === undefined
        ? [...freeVariables(node)].some((variable) => /^[#[]/.test(variable))
        : canonicalText(node) === name;
    const read = [...rules, ...earlier].flatMap(nodesIn).flatMap((node) => {
      const type = node.kind === 'select' ? node.target.type : undefined;
      return node.kind === 'select' &&
        type?.kind === 'record' &&
        type.entity === effect.entity &&
        isTarget(node.target)
        ? [node.member]
        : [];
    });
    const fields = [...set.keys(), ...unset].filter((field) => read.includes(field));
    return fields.length > 0 ? [[effect, { fields, ...(name !== undefined && { name }) }]] : [];
  });
  return new Map(found.length > 1 || found.some(([, { name }]) => name === undefined) ? found : []);
}
