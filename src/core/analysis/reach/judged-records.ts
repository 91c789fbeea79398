import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { freeVariables, nodesIn } from '../../expression/walk.js';
import type { ActionEffect, NamedAction } from '../../contract/contract.js';
import { Inliner } from './inline.js';
import type { Expression } from '../../expression/expression.js';
import { referrersRead } from '../../expression/referrers.js';

/** An update whose record the action's rules judge by fields that the update then changes. */
export interface JudgedUpdate {
  readonly entity: string;
  readonly target: Expression;
  /** Stored fields, or the lists of referrers that a write of another record adds to. */
  readonly fields: readonly string[];
  /** How the action names the record. Absent: it is another one for each item of a loop. */
  readonly name?: string;
}

const byAction = new WeakMap<NamedAction, ReadonlyMap<object, readonly JudgedUpdate[]>>();

/**
 * Rules see each record as it was before the action. If a proposal names one twice, as in `[e1, e1]`, both
 * copies pass a rule that only one of them should. These are the effects in which that could happen.
 */
export function judgedUpdatesOf(action: NamedAction): ReadonlyMap<object, readonly JudgedUpdate[]> {
  const judged = byAction.get(action) ?? findJudged(action);
  byAction.set(action, judged);
  return judged;
}

function findJudged(action: NamedAction): Map<object, JudgedUpdate[]> {
  const inliner = new Inliner(action);
  const rules = [
    ...action.checks
      .filter(({ enforcement }) => enforcement.effect !== 'observe')
      .map(({ assert }) => assert),
    ...[...action.input.fields.values()].flatMap(({ assert }) => assert ?? []),
    ...[...action.effects, ...action.calls].flatMap(({ forEach }) => forEach?.list ?? []),
  ].map(({ node }) => inliner.inRule(node));

  const found = action.effects.map((effect, place): [ActionEffect, JudgedUpdate[]] => {
    const { operation, target, forEach, set, unset } = effect;
    // An earlier effect's `when` has not seen this update either.
    const earlier = action.effects
      .slice(0, place)
      .flatMap((each) => (each.when ? [inliner.inEffect(each.when.node, each)] : []));
    const nodes = [...rules, ...earlier].flatMap(nodesIn);

    const judged = (entity: string, record: Expression, changed: readonly string[]): JudgedUpdate[] => {
      const name =
        forEach && record.variables.has(forEach.as)
          ? undefined
          : canonicalText(inliner.inEffect(record.node, effect));
      // The inliner gives such names, which no contract can spell, to the items of a list.
      const isTarget = (node: Node): boolean =>
        name === undefined
          ? [...freeVariables(node)].some((variable) => /^[#[]/.test(variable))
          : canonicalText(node) === name;
      const read = nodes.flatMap((node) => {
        const type = node.kind === 'select' ? node.target.type : undefined;
        return node.kind === 'select' &&
          type?.kind === 'record' &&
          type.entity === entity &&
          isTarget(node.target)
          ? [node.member]
          : [];
      });
      const fields = changed.filter((field) => read.includes(field));
      return fields.length > 0
        ? [{ entity, target: record, fields, ...(name !== undefined && { name }) }]
        : [];
    };

    const lists = nodes
      .flatMap((node) => referrersRead(node) ?? [])
      .filter(({ entity }) => entity === effect.entity);
    const joined = [...set].flatMap(([field, { value }]) => {
      const own = lists.filter((list) => list.field === field);
      return own[0] && value.node.type.kind === 'record'
        ? judged(
            own[0].owner,
            value,
            own.map(({ name }) => name),
          )
        : [];
    });
    const updated =
      operation === 'update' && target ? judged(effect.entity, target, [...set.keys(), ...unset]) : [];
    return [effect, [...updated, ...joined]];
  });
  const all = found.flatMap(([, updates]) => updates);
  return new Map(all.length > 1 || all.some(({ name }) => name === undefined) ? found : []);
}
