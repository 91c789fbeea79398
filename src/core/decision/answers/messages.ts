/** What a finding says to the caller alone: the values that its message states, and the item that it is about. */
import type { Limit, Rule, Shape } from '../../contract/contract.js';
import { referencesIn, type Reference } from '../../contract/references.js';
import { evaluatorOf } from '../../expression/evaluator.js';
import type { Expression } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { fence } from '../../fence/fence.js';
import { isList, isValues, own, unfitValue, type Value } from '../../values/value.js';
import type { Particulars, Write } from '../decision.js';
import type { Draft, Step } from '../draft.js';
import type { Candidate } from '../stages/candidate.js';
import { callerViewOf, hidden, type CallerView, type Names } from './caller-view.js';
import { textOfValue } from './show-value.js';
import { compareNumbers } from '../../expression/compare.js';
import { subtractNumbers } from '../../values/decimal.js';

const withheldText = '[withheld]';
const maxValueCharacters = 1000;
/** More than an answer lists. A loop can break an `observe` rule once for each item. */
const maxWordedFindings = 40;

type Lets = ReadonlyMap<string, Expression> | undefined;

/** What a rule's names mean. */
export interface RuleScope {
  readonly namesIn: (view: CallerView) => Names;
  readonly lets?: Lets;
}

/** An approver reads the answer to an approval, so that says no more than the log. */
export function particularsOf(
  draft: Draft,
  { message, template, assert, enforcement }: Pick<Rule, 'template'> & Partial<Rule & { assert: Expression }>,
  { namesIn, lets }: RuleScope,
): Particulars | undefined {
  const hasLoop = assert !== undefined && demandsIn(assert.node, lets).length > 0;
  if (draft.approving || (!template && !hasLoop)) return undefined;
  const view = callerViewOf(draft);
  if (++view.findings > maxWordedFindings && enforcement?.effect !== 'deny') return undefined;
  const names = namesIn(view);
  const item = assert && failingItem(assert.node, view, names, lets);
  if (!template || message === undefined) return { item };

  let isFromOutside = false as boolean;
  const parts = template.map((part) => {
    if (typeof part === 'string') return part;
    const seen = view.see(part, names);
    if (seen === hidden || seen.value === undefined) return withheldText;
    const text = shortened(textOfValue(part.node.type, seen.value));
    const origin = seen.origin?.();
    isFromOutside ||= origin === 'outside';
    return origin ? `\n${fence(text, origin)}\n` : text;
  });
  return { item, stated: { template: message, text: parts.join('').trim(), isFromOutside } };
}

/** What a rule of this record, or of this action's input, sees. `valueOf` is the field that `value` stands for. */
export function scopeOfRule(candidate: Candidate, valueOf?: string): RuleScope {
  const { draft, entity, id, data, old, cause } = candidate;
  const action = draft.action?.kind === 'named' && !cause ? draft.action : undefined;
  return {
    lets: action?.lets,
    namesIn: (view) => {
      const names = action
        ? view.ofAction(action, data)
        : view.ofWrite(entity, { id, data, before: old?.data }, cause && draft.steps.at(-1));
      return (name) => names(name === 'value' && valueOf ? valueOf : name);
    },
  };
}

/**
 * What a limit's message sees: the last write that it counted, and `limit`. `used` is what the window held before this
 * proposal. It tells of others' proposals too, unless the window is the caller's own.
 */
export function scopeOfLimit(draft: Draft, { max, sources }: Limit, write: Write, used: string): RuleScope {
  const isOwn = sources[0]?.per.some(({ canonical }) => ['actor.id', 'actor.user_name'].includes(canonical));
  const left = compareNumbers(used, max) < 0 ? subtractNumbers(max, used) : '0';
  const limit = { value: isOwn ? { max, used, left } : { max, used: unfitValue, left: unfitValue } };
  return {
    namesIn: (view) => {
      const entity = draft.contract.entities.get(write.entity);
      const names = entity
        ? view.ofWrite(entity, write, draft.steps[draft.writes.indexOf(write)])
        : draft.action?.kind === 'named' && view.ofAction(draft.action, write.data);
      return (name) => (name === 'limit' ? limit : names ? names(name) : hidden);
    },
  };
}

/** The item that an effect's loop has come to, unless its list is hidden from the caller. */
export function itemOfLoop(draft: Draft, step: Step, index: number): string | undefined {
  const { action } = draft;
  const list = step.effect.forEach?.list;
  if (!list || draft.approving || action?.kind !== 'named') return undefined;
  const path = pathOf(list.node, action.lets) ?? 'for_each';
  const view = callerViewOf(draft);
  const isShown = view.loops.get(list) ?? view.see(list, view.ofStep(action, step)) !== hidden;
  view.loops.set(list, isShown);
  return isShown ? `${path}[${index}]` : undefined;
}

/** Where in a list a reference stands, as in `[1].flight`. A map's keys are the caller's text, so it stops at one. */
export function placeOfReference(shape: Shape, value: Value | undefined, sought: Reference): string {
  const holds = (inner: Shape, part: Value | undefined): boolean =>
    referencesIn(inner, part).some(({ entity, id }) => entity === sought.entity && id === sought.id);
  if (shape.type === 'list' && isList(value)) {
    const index = value.findIndex((item) => holds(shape.items, item));
    return `[${index}]${placeOfReference(shape.items, value[index], sought)}`;
  }
  if (shape.type !== 'object' || !isValues(value)) return '';
  const part = [...shape.fields.values()].find((each) => holds(each.shape, own(value, each.name)));
  return part ? `.${part.name}${placeOfReference(part.shape, own(value, part.name), sought)}` : '';
}

type Loop = Extract<Node, { kind: 'comprehension' }>;

/** A loop that one item can make the condition fail by: `all`, or `exists` under `!`. */
interface Demand {
  readonly loop: Loop;
  readonly failsOn: boolean;
}

function demandsIn(node: Node, lets: Lets, mustBe = true): Demand[] {
  if (node.kind === 'comprehension')
    return node.macro === (mustBe ? 'all' : 'exists') ? [{ loop: node, failsOn: !mustBe }] : [];
  // A `let` is followed only to a loop that it is itself, since lets can double at each step.
  const definition = definitionOf(node, lets);
  if (definition) return definition.kind === 'comprehension' ? demandsIn(definition, lets, mustBe) : [];
  if (node.kind !== 'call') return [];
  if (node.name === '!') return node.args.flatMap((arg) => demandsIn(arg, lets, !mustBe));
  return ['&&', '||'].includes(node.name) ? node.args.flatMap((arg) => demandsIn(arg, lets, mustBe)) : [];
}

function failingItem(root: Node, view: CallerView, names: Names, lets: Lets): string | undefined {
  for (const { loop, failsOn } of demandsIn(root, lets)) {
    const path = pathOf(loop.target, lets);
    const context = view.sources(loop, names)?.context;
    const items = path && context && evaluatorOf(loop.target)(context);
    if (!context || !isList(items)) continue;
    const body = evaluatorOf(loop.body);
    const index = items.findIndex(
      (item) =>
        body({ ...context, variable: (name) => (name === loop.variable ? item : context.variable(name)) }) ===
        failsOn,
    );
    if (index >= 0) return `${path ?? ''}[${index}]`;
  }
  return undefined;
}

/** The name of a list. One that is mapped or zipped from another has its items in the same places, and goes by that one's name. */
function pathOf(node: Node, lets: Lets): string | undefined {
  if (node.kind === 'comprehension')
    return node.macro === 'map' && node.target.type.kind === 'list' ? pathOf(node.target, lets) : undefined;
  if (node.kind === 'call' && node.name === '?:') {
    // As in `has(extras) ? extras : []`.
    const [only, ...others] = node.args.slice(1).filter((arg) => arg.kind !== 'list' || arg.items.length > 0);
    return only && others.length === 0 ? pathOf(only, lets) : undefined;
  }
  if (node.kind === 'call' && node.name === 'zip') {
    const columns = node.args.flatMap((arg) => (arg.kind === 'object' ? [...arg.entries.values()] : []));
    return columns.map((column) => pathOf(column, lets)).findLast(Boolean);
  }
  if (node.kind === 'variable') {
    const definition = definitionOf(node, lets);
    return (definition && pathOf(definition, lets)) ?? node.name;
  }
  const outer = node.kind === 'select' ? pathOf(node.target, lets) : undefined;
  return outer && node.kind === 'select' ? `${outer}.${node.member}` : undefined;
}

function definitionOf(node: Node, lets: Lets): Node | undefined {
  return node.kind === 'variable' ? lets?.get(node.name)?.node : undefined;
}

function shortened(text: string): string {
  return text.length > maxValueCharacters ? `${text.slice(0, maxValueCharacters).toWellFormed()}…` : text;
}
