import { isFlagCall } from '../../expression/builtins/flags.js';
import { isOriginCall } from '../../expression/builtins/origin.js';
import { Decimal } from '../../values/decimal.js';
import { evaluatorOf } from '../../expression/evaluator.js';
import type { Context } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import type { Value } from '../../values/value.js';
import { childrenOf } from '../../expression/walk.js';
import {
  approvedVariable,
  type Entity,
  type Field,
  type Limit,
  type Move,
  type NamedAction,
  type Operation,
  type Repetition,
  type Role,
  type Rule,
} from '../../contract/contract.js';

/** What is known of an agent's write before its values are. */
interface Facts {
  readonly hasOld: boolean;
  /** The condition is an effect's, and no person has agreed. */
  readonly unapproved?: true;
  /** A field whose value differs, and whether it is present before and after. */
  readonly change?: { readonly field: string; readonly before: boolean; readonly after: boolean };
}

/** What a condition might come to. Failing to evaluate is left out, since that never lets a write through. */
interface Outcomes {
  readonly holds: boolean;
  readonly fails: boolean;
}

const unknown: Outcomes = { holds: true, fails: true };
const anyAgent: Context = { variable: () => ({ kind: 'agent' }), record: () => undefined };

/**
 * True only if an agent provably cannot make this write, or change this field by it, without a person.
 * `limits` are those that apply to the writing role: one that counts the write and allows none is a gate.
 */
export function isGated(
  entity: Entity,
  operation: Operation,
  field?: string,
  limits: readonly Limit[] = [],
): boolean {
  if (limits.some((limit) => capsWrites(limit, entity, operation) && allowsNone(limit))) return true;
  const checks = entity.checks.filter((check) => enforces(check) && check.on.includes(operation));
  const assert = field === undefined ? undefined : entity.fields.get(field)?.assert;
  return casesOf(entity, operation, field).every(
    (facts) =>
      checks.some((check) => !outcomesOf(check.assert.node, facts).holds) ||
      // An assert does not run on a field that is cleared.
      (assert && facts.change?.after && !outcomesOf(assert.node, facts).holds),
  );
}

/** True only if one of the action's checks provably stops every proposal of an agent, or holds it for a person. */
export function isActionGated({ checks }: NamedAction): boolean {
  return checks.some((check) => enforces(check) && !outcomesUnaided(check.assert.node, false).holds);
}

/** True only if the effect provably never runs for an agent without a person. Its entity's own gates are `isGated`. */
export function isEffectGated(action: NamedAction, { when }: Repetition): boolean {
  return isActionGated(action) || (when !== undefined && !outcomesUnaided(when.node, true).holds);
}

/** What a condition of an action might come to for an agent. `inEffect`: it sees `approved`, which is false. */
export function outcomesUnaided(node: Node, inEffect: boolean): Outcomes {
  return outcomesOf(node, inEffect ? { hasOld: false, unapproved: true } : { hasOld: false });
}

export function enforces({ enforcement }: Rule): boolean {
  return enforcement.effect !== 'observe';
}

export function capsWrites(limit: Limit, entity: Entity, operation: Operation): boolean {
  const counted = limit.sources.some(
    ({ subject, member }) => subject === entity.name && member === operation,
  );
  return counted && limit.measure === 'count' && enforces(limit);
}

export function capsAction(limit: Limit, { name }: NamedAction): boolean {
  return (
    limit.measure === 'count' && enforces(limit) && limit.sources.some(({ subject }) => subject === name)
  );
}

export function allowsNone({ max }: Limit): boolean {
  return new Decimal(max).isZero();
}

/** Whether the field's transitions leave these agent roles no say in its value, or no way `to` one value, without a person. */
export function isMoveGated(
  { transitions }: Field,
  operation: Operation,
  agents: readonly Role[],
  to?: Value,
): boolean {
  if (!transitions) return false;
  if (operation === 'create') return transitions.initial !== undefined && transitions.initial.length <= 1;
  return transitions.moves
    .filter((move) => to === undefined || move.to.includes(to as string))
    .every((move) => move.approval !== undefined || !isMoveFor(move, agents));
}

export function isMoveFor({ roles, when }: Move, agents: readonly Role[]): boolean {
  if (when && !outcomesOf(when.node, { hasOld: true }).holds) return false;
  return !roles || agents.some(({ name }) => roles.includes(name));
}

function casesOf(entity: Entity, operation: Operation, field: string | undefined): Facts[] {
  const hasOld = operation !== 'create';
  if (field === undefined || operation === 'delete') return [{ hasOld }];
  const change = (before: boolean, after: boolean): Facts => ({ hasOld, change: { field, before, after } });
  if (!hasOld) return [change(false, true)];
  const cases = [change(true, true)];
  return entity.fields.get(field)?.optional ? [...cases, change(false, true), change(true, false)] : cases;
}

function outcomesOf(node: Node, facts: Facts): Outcomes {
  if (isSameForAllAgents(node)) return exactly(evaluatorOf(node)(anyAgent));
  if (facts.unapproved && isVariable(node, approvedVariable)) return exactly(false);
  if (node.kind === 'has') return presenceOf(node.operand, facts);
  if (node.kind !== 'call') return unknown;

  const [a = unknown, b = unknown, c = unknown] = node.args.map((arg) =>
    arg.type.kind === 'boolean' ? outcomesOf(arg, facts) : unknown,
  );
  switch (node.name) {
    case '!':
      return negated(a);
    case '&&':
      return { holds: a.holds && b.holds, fails: a.fails || b.fails };
    case '||':
      return { holds: a.holds || b.holds, fails: a.fails && b.fails };
    case '?:':
      return chosen(a, b, c);
    case '==':
    case '!=': {
      const equal = comparesChange(node.args, facts) ? exactly(false) : chosen(a, b, negated(b));
      return node.name === '==' ? equal : negated(equal);
    }
    default:
      return unknown;
  }
}

function exactly(value: unknown): Outcomes {
  return { holds: value === true, fails: value === false };
}

function negated({ holds, fails }: Outcomes): Outcomes {
  return { holds: fails, fails: holds };
}

function chosen(test: Outcomes, then: Outcomes, otherwise: Outcomes): Outcomes {
  return {
    holds: (test.holds && then.holds) || (test.fails && otherwise.holds),
    fails: (test.holds && then.fails) || (test.fails && otherwise.fails),
  };
}

function isSameForAllAgents(node: Node): boolean {
  if (node.kind === 'literal') return true;
  if (isOriginCall(node) || isFlagCall(node)) return false;
  if (node.kind === 'select') return node.member === 'kind' && isVariable(node.target, 'actor');
  return (node.kind === 'call' || node.kind === 'list') && childrenOf(node).every(isSameForAllAgents);
}

function presenceOf(operand: Node, { hasOld, change }: Facts): Outcomes {
  if (isVariable(operand, 'old')) return exactly(hasOld);
  if (change && isNew(operand, change.field)) return exactly(change.after);
  return change && isOld(operand, change.field) ? exactly(change.before) : unknown;
}

function comparesChange(operands: readonly Node[], { change }: Facts): boolean {
  if (!change) return false;
  const sides = operands.map((side) =>
    side.kind === 'select' && side.member === 'id' && side.target.type.kind === 'record' ? side.target : side,
  );
  return sides.some((side) => isNew(side, change.field)) && sides.some((side) => isOld(side, change.field));
}

/** Only the field's own assert can name `value`. */
function isNew(node: Node, field: string): boolean {
  return isVariable(node, field) || isVariable(node, 'value');
}

function isOld(node: Node, field: string): boolean {
  return node.kind === 'select' && node.member === field && isVariable(node.target, 'old');
}

function isVariable(node: Node, name: string): boolean {
  return node.kind === 'variable' && node.name === name;
}
