import type { Expression } from '../expression/expression.js';
import type { Check, NamedAction, Rule } from './contract.js';

export function statedBy({ template = [] }: Pick<Rule, 'template'>): Expression[] {
  return template.filter((part) => typeof part !== 'string');
}

/** All whose value an action's own checks and `returns` tell the caller. */
export function toldBy({ checks, returns }: Pick<NamedAction, 'checks' | 'returns'>): Expression[] {
  return [...checks.flatMap(statedBy), ...(returns?.values() ?? [])];
}

/** All that a check evaluates when it is broken. */
export function evaluatedBy(check: Check): Expression[] {
  const { assert, enforcement } = check;
  const when = enforcement.effect === 'confirm' ? enforcement.when : undefined;
  return [assert, ...statedBy(check), ...(when ? [when] : [])];
}
