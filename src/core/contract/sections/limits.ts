import { maxLimits, maxWindowMs } from '../bounds.js';
import type { Enforcement, Limit, Role } from '../contract.js';
import type { Location } from '../diagnostic.js';
import { durationText } from '../duration-text.js';
import { nameOfSource } from '../../analysis/checks/limit-scope.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { readDurationMs } from '../yaml/read-duration.js';
import { readDecimal } from '../yaml/read-number.js';
import { readKeys, readOneOrMore, readProse, reportMissing, type Keys } from '../yaml/read.js';
import type { Entry, Tree } from '../yaml/tree.js';
import { enforcementKeys, readEnforcement } from './enforcement.js';
import { readSources } from './limit-sources.js';
import { checkRuleName } from './names.js';
import { findRole } from './roles.js';
import type { Scope } from './scope.js';

const limitKeys = ['sum', 'count', 'per', 'max', 'window', 'roles', 'message', ...enforcementKeys] as const;

export function readLimits(
  entries: readonly Entry[],
  scope: Scope,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): Limit[] {
  const excess = entries[maxLimits];
  if (excess) {
    report.add(excess.key.at, {
      code: 'too_many_limits',
      message: `A contract has at most ${counted(maxLimits, 'limit')}.`,
      hint: 'Let one limit list several sources, or key it with `per`.',
    });
  }
  return entries.slice(0, maxLimits).flatMap((entry) => readLimit(entry, scope, roles, report) ?? []);
}

function readLimit(
  { key, value }: Entry,
  scope: Scope,
  knownRoles: ReadonlyMap<string, Role>,
  report: Report,
): Limit | undefined {
  checkRuleName(key, 'a limit', report);
  const keys = readKeys(value, limitKeys, 'a limit', report);
  if (!keys) return undefined;

  const measure = readMeasure(keys, key.at, report);
  if (!keys.max) reportMissing(key.at, 'A limit', 'max', '100', report);
  if (!keys.window) reportMissing(key.at, 'A limit', 'window', '24h', report);
  const sources = measure && readSources(measure, keys[measure], keys.per, scope, report);
  const max = readMax(keys.max, measure, report);
  const windowMs = readDurationMs(keys.window, maxWindowMs, report);
  const enforcement = readEnforcement(keys, 'limit', knownRoles, report);
  const roles = readLimitRoles(keys.roles, enforcement, knownRoles, report);
  const message = readProse(keys.message, report);
  if (!measure || !sources || !max || !windowMs || !enforcement) return undefined;

  const terms = { name: key.text, measure, sources, max, windowMs, enforcement, ...(roles && { roles }) };
  const limit = { ...terms, message: message ?? defaultMessage(terms) };
  report.places.set(limit, key.at);
  return limit;
}

function readMeasure(
  keys: Keys<'sum' | 'count'>,
  at: Location,
  report: Report,
): Limit['measure'] | undefined {
  if (!keys.sum !== !keys.count) return keys.sum ? 'sum' : 'count';
  report.add(at, {
    code: keys.sum ? 'invalid_limit' : 'missing_key',
    message: 'A limit needs exactly one of `sum` and `count`.',
    hint: keys.sum
      ? 'Split it into two limits.'
      : 'Add `sum: [payment.amount]` or `count: [payment.delete]`.',
  });
  return undefined;
}

function readMax(
  tree: Tree | undefined,
  measure: Limit['measure'] | undefined,
  report: Report,
): string | undefined {
  const max = readDecimal(tree, report);
  if (!tree || !max) return undefined;
  if (measure === 'count' ? /^\d+$/.test(max) : !max.startsWith('-')) return max;
  report.add(tree.at, {
    code: 'invalid_number',
    message: `${quoted(max)} cannot be the most that a limit allows.`,
    hint: `Use a ${measure === 'count' ? 'whole number' : 'number'} from 0 up.`,
  });
  return undefined;
}

function readLimitRoles(
  tree: Tree | undefined,
  enforcement: Enforcement | undefined,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): string[] | undefined {
  const names = readOneOrMore(tree, report);
  for (const name of names ?? []) {
    const role = findRole(name, roles, report);
    if (!role || role.kind === 'agent' || enforcement?.effect !== 'freeze') continue;
    report.add(name.at, {
      code: 'freeze_not_for_role',
      message: `Only an agent can be frozen, and ${quoted(role.name)} is of the kind \`${role.kind}\`.`,
      hint: 'Give that role a limit of its own, with `effect: deny`.',
    });
  }
  return names?.map(({ text }) => text).sort();
}

function defaultMessage({ measure, sources, max, windowMs, enforcement }: Omit<Limit, 'message'>): string {
  const names = sources.map(nameOfSource).join(' and ');
  const bound = `The ${measure} of ${names} is limited to ${max} in any ${durationText(windowMs)}.`;
  const advice = {
    deny: measure === 'sum' ? ' Propose less, or try again later.' : ' Try again later.',
    confirm: ' More than that needs approval.',
    freeze: ' This agent is now frozen: stop, and tell the user.',
    observe: '',
  };
  return bound + advice[enforcement.effect];
}
