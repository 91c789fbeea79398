import type { Check, Contract, Entity, Operation } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { Decimal } from '../../values/decimal.js';
import { quoted } from '../../contract/wording.js';
import { operands } from '../reach/conditions.js';
import { shapeOf } from '../reach/leaves.js';
import { implies, type HasNoSign } from './implies.js';
import { isAsStrict } from './loosened-rules.js';

/** `may_widen`: a rule changed, and it cannot be shown that either version allows no more than the other. */
export type Verdict = 'widens' | 'may_widen' | 'tightens';

export interface RuleChange {
  readonly verdict: Verdict;
  readonly message: string;
}

/** Given whether each version is at least as strict as the other. Undefined if both are. */
export function verdictOf(keepsOld: boolean, keepsNew: boolean): Verdict | undefined {
  if (keepsOld) return keepsNew ? undefined : 'tightens';
  return keepsNew ? 'widens' : 'may_widen';
}

const outcomes: Record<Verdict, string> = {
  widens: 'is looser',
  may_widen: 'has changed',
  tightens: 'is stricter',
};

/** The checks and asserts that bind these operations, and which way each has changed. */
export function* changedRules(
  old: Entity,
  next: Entity,
  operations: readonly Operation[],
  [oldContract, nextContract]: readonly [Contract, Contract],
): Generator<RuleChange> {
  const signs = [declaredSigns(oldContract, old), declaredSigns(nextContract, next)];
  const hasNoSign: HasNoSign = (number) => signs.every((each) => each(number));
  const [lost, gained] = [unkept(old, next, operations, hasNoSign), unkept(next, old, operations, hasNoSign)];
  for (const name of new Set([...lost, ...gained])) {
    const [was, is] = [old, next].map(({ checks }) => checks.find((check) => check.name === name));
    const title = `The check ${quoted(name)}`;
    const verdict = verdictOf(!lost.has(name), is ? !gained.has(name) : gained.size === 0);
    if (verdict) yield changeOf(title, verdict, was && termsOf(was, is), is && termsOf(is, was));
  }
  if (operations.every((operation) => operation === 'delete')) return;
  for (const { name, assert: is } of next.fields.values()) {
    const earlier = old.fields.get(name);
    const was = earlier?.assert;
    const verdict =
      earlier && verdictOf(implies(is?.node, was?.node, hasNoSign), implies(was?.node, is?.node, hasNoSign));
    const [before, after] = [was, is].map((rule) => rule && quoted(rule.source.trim()));
    if (verdict) yield changeOf(`The assert of ${quoted(name)}`, verdict, before, after);
  }
}

/** By the `min` of a field, an input or a fact's output. */
function declaredSigns({ actions, entities }: Contract, { name, fields }: Entity): HasNoSign {
  const action = actions.get(name);
  const facts = action?.kind === 'named' ? action.facts : [];
  return (number) => {
    const shape = shapeOf(number, (node) => {
      if (node.kind === 'select' && node.target.type.kind === 'record')
        return entities.get(node.target.type.entity)?.fields.get(node.member);
      if (node.kind !== 'variable') return undefined;
      const fact = facts.find((each) => each.name === node.name);
      return fact ? { shape: fact.operation.output } : fields.get(node.name);
    });
    return !!shape && isNumberShape(shape) && shape.min !== undefined && new Decimal(shape.min).gte(0);
  };
}

function changeOf(title: string, verdict: Verdict, was?: string, is?: string): RuleChange {
  if (is === undefined) return { verdict, message: `${title} is gone. It was ${was ?? ''}.` };
  if (was === undefined) return { verdict, message: `${title} is new: ${is}.` };
  const how =
    was === is ? ', by its approvers or by a let or function that it reads' : `: was ${was}, now ${is}`;
  return { verdict, message: `${title} ${outcomes[verdict]}${how}.` };
}

/** Its condition, and whatever else sets it apart from `other`. */
function termsOf({ assert, on, enforcement }: Check, other: Check | undefined): string {
  return [
    quoted(assert.source.trim()),
    ...(other && other.on.join() !== on.join() ? [`on ${on.join(', ')}`] : []),
    ...(other && other.enforcement.effect !== enforcement.effect ? [`(${enforcement.effect})`] : []),
  ].join(' ');
}

/** The names of the checks of `from` that `to` cannot be shown to keep, under any name. */
function unkept(
  from: Entity,
  to: Entity,
  operations: readonly Operation[],
  hasNoSign: HasNoSign,
): Set<string> {
  const isKept = ({ assert, enforcement }: Check, operation: Operation): boolean => {
    const heirs = to.checks.filter(
      (check) => check.on.includes(operation) && isAsStrict(check.enforcement, enforcement),
    );
    return operands(assert.node, '&&').every((part) =>
      heirs.some((heir) => implies(heir.assert.node, part, hasNoSign)),
    );
  };
  const lost = from.checks
    .filter(({ enforcement }) => enforcement.effect !== 'observe')
    .filter((check) => check.on.some((each) => operations.includes(each) && !isKept(check, each)));
  return new Set(lost.map(({ name }) => name));
}
