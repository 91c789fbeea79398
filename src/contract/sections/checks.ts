import type { Environment } from '../../expression/expression.js';
import type { Check } from '../contract.js';
import type { Report } from '../report.js';
import {
  readChoice,
  readEntries,
  readKeys,
  readProse,
  reportMissing,
  reportWrongType,
} from '../yaml/read.js';
import { typeOfTree, type Entry, type Tree } from '../yaml/tree.js';
import { condition, readExpression } from './expression.js';
import { checkName } from './names.js';

const builtInRules = ['transition', 'referenced'];

export function readChecks(tree: Tree | undefined, environment: Environment, report: Report): Check[] {
  return (readEntries(tree, report) ?? []).flatMap((entry) => readCheck(entry, environment, report) ?? []);
}

function readCheck({ key, value }: Entry, environment: Environment, report: Report): Check | undefined {
  const name = key.text;
  checkName(
    key,
    'a check',
    builtInRules.includes(name) ? 'a built-in rule has that name' : undefined,
    report,
  );
  if (typeOfTree(value) === 'text') {
    reportWrongType(value, 'a mapping', 'Put the condition under `assert:`.', report);
    return undefined;
  }
  const keys = readKeys(value, ['assert', 'message', 'effect'], 'a check', report);
  if (!keys) return undefined;
  if (!keys.assert) reportMissing(key.at, 'A check', 'assert', 'amount <= 1000', report);
  readChoice(keys.effect, ['deny'], 'an effect of a check', report);
  const message = readProse(keys.message, report) ?? `The check ${name} failed.`;
  const assert = readExpression(keys.assert, environment, condition, report);
  return assert && { name, assert, message };
}
