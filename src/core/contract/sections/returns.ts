import type { Environment } from '../../expression/expression.js';
import { maxLets } from '../bounds.js';
import type { ActionEffect, NamedAction } from '../contract.js';
import type { Report } from '../report.js';
import { counted } from '../wording.js';
import { readEntries } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import { readExpression } from './expression.js';
import { withVariable } from './lets.js';
import { checkName } from './names.js';

/** An action's `returns`. They see what its checks do, and the records that its effects name. */
export function readReturns(
  tree: Tree | undefined,
  ofChecks: Environment,
  effects: readonly ActionEffect[],
  report: Report,
): Pick<NamedAction, 'returns'> {
  let environment = ofChecks;
  for (const { named, entity, when } of effects) {
    if (named)
      environment = withVariable(environment, named, { type: { kind: 'record', entity }, optional: !!when });
  }
  const entries = readEntries(tree, report) ?? [];
  const excess = entries[maxLets];
  if (excess) {
    report.add(excess.key.at, {
      code: 'too_many_returns',
      message: `An action returns at most ${counted(maxLets, 'value')}.`,
      hint: 'Put several in one object or list.',
    });
  }
  const returns = entries.slice(0, maxLets).flatMap(({ key, value }) => {
    checkName(key, 'a returned value', undefined, report);
    const expression = readExpression(value, environment, undefined, report);
    return expression ? [[key.text, expression] as const] : [];
  });
  return returns.length > 0 ? { returns: new Map(returns) } : {};
}
