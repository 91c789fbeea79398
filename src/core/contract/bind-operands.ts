import type { Expression } from '../expression/expression.js';
import { membersRead } from '../expression/walk.js';
import type { Entity } from './contract.js';

const known = new WeakMap<Expression, readonly string[]>();

/**
 * The fields whose change, in an update, has a `bind` derived again: those that it names, bare or as
 * `old.<field>`. One that reads nothing but its own past, such as a revision count, follows every field.
 */
export function operandsOfBind({ fields }: Pick<Entity, 'fields'>, name: string): readonly string[] {
  const bind = fields.get(name)?.bind;
  if (!bind) return [];
  let operands = known.get(bind);
  if (operands) return operands;

  const past = membersRead(bind.node, 'old');
  const reached = new Set([...past].filter((each) => fields.has(each) && each !== name));
  // A bound field that is read through `old` may not be derived yet, so what it follows stands for it.
  for (const each of reached)
    for (const operand of fields.get(each)?.bind?.variables ?? []) reached.add(operand);
  operands = [...new Set([...bind.variables, ...reached])].filter(
    (each) => fields.has(each) && each !== name,
  );
  if (operands.length === 0 && past.has(name))
    operands = [...fields.values()].filter((field) => !field.bind).map((field) => field.name);
  known.set(bind, operands);
  return operands;
}
