import { maxKeyParts, maxLimits } from '../bounds.js';
import { operations, type Enforcement, type Limit, type LimitSource, type Role } from '../contract.js';
import { compareText, type Location } from '../diagnostic.js';
import { describeCalendar } from '../../values/calendar.js';
import { durationText } from '../../values/duration.js';
import { nameOfSource } from '../limit.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { readChoice, readDecimal, readKeys, readOneOrMore, reportMissing, type Keys } from '../yaml/read.js';
import type { Entry, Scalar, Tree } from '../yaml/tree.js';
import { enforcementKeys, readEnforcement } from './enforcement.js';
import { checkRuleName } from './names.js';
import { findRole } from './roles.js';
import type { Declarations } from './declarations.js';
import type { Expression } from '../../expression/expression.js';
import { closest } from '../../expression/suggest.js';
import { describeType } from '../../expression/type.js';
import { locateSpan } from '../yaml/locate-span.js';
import { duplicate } from '../yaml/tree-builder.js';
import { findField, type EntityOutline } from './entity-outline.js';
import { readExpression } from './expression.js';
import { isNumberShape, reportUnknownEntity } from './shape.js';
import { readWindow } from './window.js';
import type { Member } from '../../expression/type.js';
import { withVariable } from './lets.js';
import { readMessage } from './messages.js';

const limitKeys = ['sum', 'count', 'per', 'max', 'window', 'roles', 'message', ...enforcementKeys] as const;

export function readLimits(
  entries: readonly Entry[],
  declarations: Declarations,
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
  return entries.slice(0, maxLimits).flatMap((entry) => readLimit(entry, declarations, roles, report) ?? []);
}

function readLimit(
  { key, value }: Entry,
  declarations: Declarations,
  knownRoles: ReadonlyMap<string, Role>,
  report: Report,
): Limit | undefined {
  checkRuleName(key, 'a limit', report);
  const keys = readKeys(value, limitKeys, 'a limit', report);
  if (!keys) return undefined;

  const measure = readMeasure(keys, key.at, report);
  if (!keys.max) reportMissing(key.at, 'A limit', 'max', '100', report);
  if (!keys.window) reportMissing(key.at, 'A limit', 'window', '24h', report);
  const sources = measure && readSources(measure, keys[measure], keys.per, declarations, report);
  const max = readMax(keys.max, measure, report);
  const window = readWindow(keys.window, report);
  const environment = declarations.forLimit(sources?.map(({ subject }) => subject) ?? []);
  const enforcement = readEnforcement(keys, 'limit', environment, knownRoles, report);
  const roles = readLimitRoles(keys.roles, enforcement, knownRoles, report);
  const wording = readMessage(keys.message, withVariable(environment, 'limit', figuresOf(measure)), report);
  if (!measure || !sources || !max || !window || !enforcement) return undefined;

  const terms = { name: key.text, measure, sources, max, ...window, enforcement, ...(roles && { roles }) };
  const limit = { ...terms, ...(wording ?? { message: defaultMessage(terms) }) };
  report.places.set(limit, key.at);
  return limit;
}

/** What a limit's message reads as `limit`. */
function figuresOf(measure: Limit['measure'] | undefined): Member {
  const figure: Member = { type: { kind: measure === 'count' ? 'integer' : 'decimal' }, optional: false };
  const members = new Map(['max', 'used', 'left'].map((name) => [name, figure]));
  return { type: { kind: 'object', members }, optional: false };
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

function defaultMessage({
  measure,
  sources,
  max,
  windowMs,
  calendar,
  enforcement,
}: Omit<Limit, 'message'>): string {
  const names = sources.map(nameOfSource).join(' and ');
  const window = calendar ? describeCalendar(calendar) : `any ${durationText(windowMs)}`;
  const bound = `The ${measure} of ${names} is limited to ${max} in ${window}.`;
  const advice = {
    deny: measure === 'sum' ? ' Propose less, or try again later.' : ' Try again later.',
    confirm: ' More than that needs approval.',
    freeze: ' This agent is now frozen: stop, and tell the user.',
    observe: '',
  };
  return bound + advice[enforcement.effect];
}

/** What a limit adds up, sorted, each with the key as its own entity sees it. */
function readSources(
  measure: Limit['measure'],
  tree: Tree | undefined,
  per: Tree | undefined,
  declarations: Declarations,
  report: Report,
): LimitSource[] {
  const keys = new Map<EntityOutline, Expression[]>();
  const names = (readOneOrMore(tree, report) ?? []).sort((a, b) => compareText(a.text, b.text));
  let money: { readonly currency: string; readonly name: Scalar } | undefined;
  return names.flatMap((name) => {
    const source = readSource(measure, name, declarations, report);
    if (!source) return [];
    const { entity, member, currency } = source;
    if (currency) money ??= { currency, name };
    if (currency && money && money.currency !== currency) {
      report.add(name.at, {
        code: 'currency_mismatch',
        message: `This is in ${currency}, so it cannot be added to ${quoted(money.name.text)}, which is in ${money.currency}.`,
        hint: 'Give each currency a limit of its own.',
      });
    }
    const key = keys.get(entity) ?? readKey(per, entity, declarations, report);
    keys.set(entity, key);
    return [{ subject: entity.name, member, per: key }];
  });
}

function readSource(
  measure: Limit['measure'],
  name: Scalar,
  declarations: Declarations,
  report: Report,
): { entity: EntityOutline; member: string; currency?: string } | undefined {
  const [, subject = name.text, member] = /^(\w+)\.(\w+)$/.exec(name.text) ?? [];
  const input = declarations.actions.get(subject)?.input;
  if (measure === 'count' && input) {
    if (!member) return { entity: input, member: '' };
    report.add(name.at, {
      code: 'invalid_limit',
      message: 'An action is counted by its name alone.',
      hint: `Write ${quoted(subject)}.`,
    });
    return undefined;
  }
  if (!member) {
    if (report.mayBeDefined(subject)) return undefined;
    const meant = measure === 'count' && closest(subject, declarations.actions.keys());
    const [form, example] =
      measure === 'sum'
        ? ["an entity's number field or an action's number input", 'payment.amount']
        : ['an action, or an entity and a write', 'payment.delete'];
    report.add(name.at, {
      code: 'invalid_limit',
      message: `\`${measure}\` names ${form}.`,
      hint: meant
        ? `Did you mean ${quoted(meant)}?`
        : `Write it like \`${example}\`, and put several in brackets.`,
    });
    return undefined;
  }
  const fileText = report.textOf(name.at.file);
  const entity = declarations.entities.get(subject) ?? input;
  if (!entity) {
    const at = locateSpan(name, { start: 0, end: subject.length }, fileText);
    const known = [
      ...declarations.entities.keys(),
      ...(measure === 'sum' ? declarations.actions.keys() : []),
    ];
    reportUnknownEntity(subject, at, known, report);
    return undefined;
  }

  const at = locateSpan(name, { start: subject.length + 1, end: name.text.length }, fileText);
  if (measure === 'count')
    return readChoice({ ...name, text: member, at }, operations, 'a write', report) && { entity, member };
  const field = findField(entity, member, at, report);
  if (!field) return undefined;
  if (isNumberShape(field.shape)) return { entity, member, currency: field.shape.currency };
  report.add(at, {
    code: 'invalid_limit',
    message: `${quoted(member)} is not a number, so it has no sum.`,
    hint: 'Name a number field, or count writes with `count`.',
  });
  return undefined;
}

function readKey(
  tree: Tree | undefined,
  entity: EntityOutline,
  declarations: Declarations,
  report: Report,
): Expression[] {
  if (!tree) return [];
  const items = tree.kind === 'sequence' ? tree.items : [tree];
  if (items.length > maxKeyParts) {
    report.add(tree.at, {
      code: 'invalid_limit_key',
      message: `A key has at most ${counted(maxKeyParts, 'part')}.`,
      hint: 'Keep the parts that tell two writes apart.',
    });
    return [];
  }

  const environment = declarations.forLimitKey(entity);
  const parts = new Map<string, { part: Expression; item: Tree }>();
  for (const item of items) {
    const part = readExpression(item, environment, undefined, report);
    if (!part) continue;
    const fault = faultOfPart(part);
    const first = parts.get(part.canonical);
    if (fault) report.add(item.at, { code: 'invalid_limit_key', ...fault });
    else if (first) report.add(item.at, duplicate(part.source, first.item.at));
    else parts.set(part.canonical, { part, item });
  }
  return [...parts.values()].map(({ part }) => part).sort((a, b) => compareText(a.canonical, b.canonical));
}

function faultOfPart({ variables, node }: Expression): { message: string; hint: string } | undefined {
  if (variables.has('now')) {
    return {
      message: 'A key cannot read `now`: the passing of time would start the limit afresh.',
      hint: 'Leave time to `window`.',
    };
  }
  if (!['list', 'map', 'object'].includes(node.type.kind)) return undefined;
  return {
    message: `A part of a key is one value, but this is of the type ${describeType(node.type)}.`,
    hint: 'Name single values, as in `per: [actor.user_name, quote]`.',
  };
}
