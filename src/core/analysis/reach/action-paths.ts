import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { maxLengthOf } from '../../expression/type.js';
import { allowsNone, capsAction, isActionGated, isEffectGated, isGated, isMoveGated } from './gates.js';
import { maxCallsPerAction } from '../../contract/bounds.js';
import type {
  ActionEffect,
  Assignment,
  CallEffect,
  Contract,
  Entity,
  Grant,
  NamedAction,
  Role,
} from '../../contract/contract.js';
import { appliesTo } from '../../contract/limit.js';
import { requestEntity } from '../../contract/link.js';
import { Inliner } from './inline.js';
import { agentRoles, writtenFields, type EffectOrigin, type WritePath } from './write-path.js';
import type { Expression } from '../../expression/expression.js';

/** The input of an action as an entity whose checks are the action's, so that a call is like a create. */
export function callEntity(action: NamedAction): Entity {
  const inliner = new Inliner(action);
  const inlined = (rule: Expression): Expression => ({ ...rule, node: inliner.inRule(rule.node) });
  const checks = action.checks.map(({ enforcement, ...check }) => ({
    ...check,
    enforcement:
      'when' in enforcement && enforcement.when
        ? { ...enforcement, when: inlined(enforcement.when) }
        : enforcement,
    on: ['create' as const],
    assert: inlined(check.assert),
  }));
  return { ...action.input, checks };
}

/** A call to another system, as a create of the operation's input. */
export function asCreate({ operation, args, when, forEach }: CallEffect): ActionEffect {
  return { operation: 'create', entity: operation.name, set: args, unset: [], when, forEach };
}

/** The call, and then a path for each effect. */
export function actionPaths(contract: Contract, action: NamedAction, role: Role, grant: Grant): WritePath[] {
  const inliner = new Inliner(action);
  const limits = contract.limits.filter((limit) => appliesTo(limit, role));
  const isHeld = ({ entity, operation, set }: ActionEffect): boolean => {
    const written = contract.entities.get(entity);
    if (!written) return false;
    // An effect that names a state makes a move, even if the record is in that state already.
    const movesByPerson = ([name, { value }]: [string, Assignment]): boolean => {
      const field = written.fields.get(name);
      const { node } = value;
      return (
        !!field && node.kind === 'literal' && isMoveGated(field, operation, agentRoles(contract), node.value)
      );
    };
    return (
      isGated(written, operation, undefined, limits) ||
      (operation === 'update' && [...set].some(movesByPerson))
    );
  };
  const needsPerson =
    isActionGated(action) ||
    limits.some((limit) => capsAction(limit, action) && allowsNone(limit)) ||
    action.effects.some((effect) => !effect.when && !effect.forEach && isHeld(effect));
  const call: WritePath = {
    id: `${role.name} ${action.name}`,
    action: action.name,
    named: action,
    role,
    limits,
    grant,
    entity: callEntity(action),
    operation: 'create',
    needsPerson,
    writes: new Set(needsPerson ? [] : action.input.fields.keys()),
  };
  const effects = action.effects.flatMap((definition, at): WritePath[] => {
    const { operation, unset } = definition;
    const entity = contract.entities.get(definition.entity);
    if (!entity) return [];
    const id = `${call.id} ${String(at)}`;
    const effect = originOf(action, definition, inliner, { ...call, id: `${id} call` }, at === 0);
    const held = needsPerson || isEffectGated(action, definition) || isHeld(definition);
    const changing = [...effect.written].filter(
      ([name, node]) => !(node.kind === 'select' && node.member === name && effect.isTarget(node.target)),
    );
    const own = { fields: new Set([...changing.map(([name]) => name), ...unset]) };
    const writes = held ? new Set<string>() : writtenFields(entity, operation, own, agentRoles(contract));
    return [
      {
        id,
        action: action.name,
        role,
        limits,
        grant: own,
        entity,
        operation,
        needsPerson: held,
        writes,
        effect,
      },
    ];
  });
  const sent = action.calls.map((each, at): WritePath => {
    const id = `${call.id} send ${String(at)}`;
    const origin = originOf(action, asCreate(each), inliner, { ...call, id: `${id} call` }, false);
    const held = needsPerson || isEffectGated(action, each);
    const fields = new Set(each.args.keys());
    return {
      id,
      action: action.name,
      role,
      limits,
      grant: { fields },
      entity: requestEntity(each.operation),
      operation: 'create',
      needsPerson: held,
      writes: held ? new Set() : fields,
      effect: { ...origin, repeats: Math.min(origin.repeats, maxCallsPerAction) },
      sends: each.operation,
    };
  });
  return [call, ...effects, ...sent];
}

function originOf(
  action: NamedAction,
  definition: ActionEffect,
  inliner: Inliner,
  call: WritePath,
  isFirst: boolean,
): EffectOrigin {
  const { set, when, forEach, target, operation } = definition;
  const inlined = (node: Node): Node => inliner.inEffect(node, definition);
  // A let holds what was stored before the action, which only the first write is sure to find.
  const current = (node: Node): Node => (isFirst && !forEach ? inlined(node) : withoutApproval(node));
  const withoutApproval = (node: Node): Node => {
    const [test, , otherwise] = node.kind === 'call' && node.name === '?:' ? node.args : [];
    const truth = test && inlined(test);
    return otherwise && truth?.kind === 'literal' && truth.value === false ? otherwise : node;
  };
  const targetText = target && operation === 'update' ? canonicalText(current(target.node)) : undefined;
  const assigned = (rewrite: (node: Node) => Node): Map<string, Node> =>
    new Map([...set].map(([name, { value }]) => [name, rewrite(value.node)]));
  return {
    action,
    definition,
    // What `when` says of one item, it does not say of every item.
    call: { ...call, facts: when ? [inliner.inEffect(when.node, definition, '#item')] : [] },
    values: assigned(inlined),
    repeats: forEach ? maxLengthOf(forEach.list.node.type) : 1,
    written: assigned(current),
    isTarget: (node) => canonicalText(node) === targetText,
    inlined,
  };
}
