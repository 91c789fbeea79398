import type { Environment } from '../../expression/expression.js';
import { defaultCheckOperations, operations, type Check, type Operation, type Role } from '../contract.js';
import type { Report } from '../report.js';
import { readChoice, readKeys, readOneOrMore, reportMissing, reportWrongType } from '../yaml/read.js';
import { typeOfTree, type Entry, type Tree } from '../yaml/tree.js';
import { enforcementKeys, readEnforcement } from './enforcement.js';
import { condition, readExpression } from './expression.js';
import { checkRuleName } from './names.js';
import type { CheckUse } from './shared-checks.js';
import { readMessage } from './messages.js';

type Owner = 'an entity' | 'an action';

export function readChecks(
  uses: readonly CheckUse[],
  owner: Owner,
  environment: Environment,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): Check[] {
  return uses.flatMap(
    (use) => report.onBehalfOf(use.usedAt, () => readCheck(use, owner, environment, roles, report)) ?? [],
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
  const assert = readExpression(keys.assert, environment, condition, report);
  // The rest is evaluated only if the check is false, so after `!has(x) || …` it may read `x`.
  const onceBroken = { ...environment, assuming: assert && { ...assert, source: `!(${assert.source}\n)` } };
  const enforcement = readEnforcement(keys, 'check', onceBroken, roles, report);
  const wording = readMessage(keys.message, onceBroken, report) ?? {
    message: `The check ${name} ${enforcement?.effect === 'confirm' ? 'asks for approval' : 'failed'}.`,
  };
  if (keys.on && owner === 'an action') {
    report.add(keys.on.at, {
      code: 'misplaced_key',
      message: "`on` does not apply to an action's check, which runs whenever the action is proposed.",
      hint: 'Remove it, or move the check to the entity that is written.',
    });
  }
  const on = keys.on ? readOperations(keys.on, report) : defaultCheckOperations;
  if (!assert || !enforcement) return undefined;

  const check = { name, assert, ...wording, enforcement, on };
  report.places.set(check, key.at);
  return check;
}

function readOperations(tree: Tree, report: Report): Operation[] {
  const named = readOneOrMore(tree, report)?.map((item) => readChoice(item, operations, 'a write', report));
  return operations.filter((operation) => named?.includes(operation));
}
