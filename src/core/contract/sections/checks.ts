import type { Environment } from '../../expression/expression.js';
import { defaultCheckOperations, operations, type Check, type Operation, type Role } from '../contract.js';
import type { Report } from '../report.js';
import {
  readChoice,
  readEntries,
  readKeys,
  readOneOrMore,
  readProse,
  reportMissing,
  reportWrongType,
} from '../yaml/read.js';
import { typeOfTree, type Entry, type Tree } from '../yaml/tree.js';
import { enforcementKeys, readEnforcement } from './enforcement.js';
import { condition, readExpression } from './expression.js';
import { checkRuleName } from './names.js';

type Owner = 'an entity' | 'an action';

export function readChecks(
  tree: Tree | undefined,
  owner: Owner,
  environment: Environment,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): Check[] {
  return (readEntries(tree, report) ?? []).flatMap(
    (entry) => readCheck(entry, owner, environment, roles, report) ?? [],
  );
}

function readCheck(
  { key, value }: Entry,
  owner: Owner,
  environment: Environment,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): Check | undefined {
  const name = key.text;
  checkRuleName(key, 'a check', report);
  if (typeOfTree(value) === 'text') {
    reportWrongType(value, 'a mapping', 'Put the condition under `assert:`.', report);
    return undefined;
  }
  const keys = readKeys(value, ['assert', 'message', 'on', ...enforcementKeys], 'a check', report);
  if (!keys) return undefined;
  if (!keys.assert) reportMissing(key.at, 'A check', 'assert', 'amount <= 1000', report);
  const enforcement = readEnforcement(keys, 'check', roles, report);
  const message =
    readProse(keys.message, report) ??
    (enforcement?.effect === 'confirm'
      ? `The check ${name} asks for approval.`
      : `The check ${name} failed.`);
  if (keys.on && owner === 'an action') {
    report.add(keys.on.at, {
      code: 'misplaced_key',
      message: "`on` does not apply to an action's check, which runs whenever the action is proposed.",
      hint: 'Remove it, or move the check to the entity that is written.',
    });
  }
  const on = keys.on ? readOperations(keys.on, report) : defaultCheckOperations;
  const assert = readExpression(keys.assert, environment, condition, report);
  if (!assert || !enforcement) return undefined;

  const check = { name, assert, message, enforcement, on };
  report.places.set(check, key.at);
  return check;
}

function readOperations(tree: Tree, report: Report): Operation[] {
  const named = readOneOrMore(tree, report)?.map((item) => readChoice(item, operations, 'a write', report));
  return operations.filter((operation) => named?.includes(operation));
}
