import type { Environment } from '../../expression/expression.js';
import { describeType } from '../../expression/type.js';
import type { ActionEffect } from '../contract.js';
import type { Report } from '../report.js';
import { readText, type Keys } from '../yaml/read.js';
import { checkVariableName, withVariable, type DefinedNames } from './action-variables.js';
import { readExpression } from './expression.js';

const defaultItemName = 'item';

/** An effect's `for_each`, if it has one, and the environment with its item. */
export function readLoop(
  keys: Keys<'for_each' | 'as'>,
  environment: Environment,
  defined: DefinedNames,
  report: Report,
): (Pick<ActionEffect, 'forEach'> & { environment: Environment }) | undefined {
  if (!keys.for_each) {
    if (!keys.as) return { environment };
    report.add(keys.as.at, {
      code: 'misplaced_key',
      message: '`as` names the item of a `for_each`, and this effect has none.',
      hint: 'Add `for_each`. To name a record that is created, write `named`.',
    });
    return undefined;
  }
  const list = readExpression(keys.for_each, environment, undefined, report);
  if (!list) return undefined;
  const { type } = list.node;
  if (type.kind !== 'list') {
    report.add(keys.for_each.at, {
      code: 'wrong_type',
      message: `\`for_each\` takes a list, but this is of type ${describeType(type)}.`,
      hint: type.kind === 'map' ? 'List its keys with `.map(k, k)`.' : 'Remove `for_each` to write once.',
    });
    return undefined;
  }
  const first = keys.as ? undefined : defined.get(defaultItemName);
  if (first) {
    report.add(keys.for_each.at, {
      code: 'duplicate',
      message: `The item of a \`for_each\` is named \`${defaultItemName}\`, and this action already has that name.`,
      hint: 'Give it another name, as in `as: row`.',
      first,
    });
    return undefined;
  }
  const name = readText(keys.as, report);
  if (keys.as && !(name && checkVariableName(name, defined, report))) return undefined;
  const as = name?.text ?? defaultItemName;
  return {
    forEach: { list, as },
    environment: withVariable(environment, as, { type: type.element, optional: false }),
  };
}
