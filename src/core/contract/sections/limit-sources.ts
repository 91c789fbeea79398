import type { Expression } from '../../expression/expression.js';
import { closest } from '../../expression/suggest.js';
import { describeType } from '../../expression/type.js';
import { maxKeyParts } from '../bounds.js';
import type { Limit, LimitSource } from '../contract.js';
import { compareText } from '../diagnostic.js';
import { operations } from '../operations.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { locateSpan } from '../yaml/locate-span.js';
import { readChoice, readOneOrMore } from '../yaml/read.js';
import { duplicate } from '../yaml/tree-builder.js';
import type { Scalar, Tree } from '../yaml/tree.js';
import { findField, type EntityOutline } from './entity-outline.js';
import { readExpression } from './expression.js';
import type { Scope } from './scope.js';
import { isNumberShape, reportUnknownEntity } from './shape.js';

/** What a limit adds up, sorted, each with the key as its own entity sees it. */
export function readSources(
  measure: Limit['measure'],
  tree: Tree | undefined,
  per: Tree | undefined,
  scope: Scope,
  report: Report,
): LimitSource[] {
  const keys = new Map<EntityOutline, Expression[]>();
  const names = (readOneOrMore(tree, report) ?? []).sort((a, b) => compareText(a.text, b.text));
  let money: { readonly currency: string; readonly name: Scalar } | undefined;
  return names.flatMap((name) => {
    const source = readSource(measure, name, scope, report);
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
    const key = keys.get(entity) ?? readKey(per, entity, scope, report);
    keys.set(entity, key);
    return [{ subject: entity.name, member, per: key }];
  });
}

function readSource(
  measure: Limit['measure'],
  name: Scalar,
  scope: Scope,
  report: Report,
): { entity: EntityOutline; member: string; currency?: string } | undefined {
  const [, subject = name.text, member] = /^(\w+)\.(\w+)$/.exec(name.text) ?? [];
  const input = scope.actions.get(subject)?.input;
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
    const meant = measure === 'count' && closest(subject, scope.actions.keys());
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
  const entity = scope.entities.get(subject) ?? input;
  if (!entity) {
    const at = locateSpan(name, { start: 0, end: subject.length }, fileText);
    const known = [...scope.entities.keys(), ...(measure === 'sum' ? scope.actions.keys() : [])];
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

function readKey(tree: Tree | undefined, entity: EntityOutline, scope: Scope, report: Report): Expression[] {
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

  const environment = scope.forLimitKey(entity);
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
