import { isFlagCall } from '../../expression/builtins/flags.js';
import { isOriginCall } from '../../expression/builtins/origin.js';
import { evaluatorOf } from '../../expression/evaluator.js';
import type { Node } from '../../expression/node.js';
import type { Value } from '../../values/value.js';
import { least, most, unbounded, zero, type Bound } from './bound.js';
import { bodyForEveryItem, everyItem } from './inline.js';
import type { WritePath } from './write-path.js';

/** An expression, with what its names stand for. */
export interface Term {
  readonly node: Node;
  /** The field that `value` is. */
  readonly owner?: string;
  /** It is a grant's condition, which reads fields through `record`. */
  readonly inGrant?: boolean;
}

/** What is known of a field: `<=` a term (a strict bound too), `==` it, or `in` it. */
export type Relation = '<=' | '==' | 'in';

/** The steps of `quote.cap` or `old.amount`. A field of the written record is one step, however it is spelt. */
export function stepsOf(term: Term): string[] | undefined {
  const { node } = term;
  if (node.kind === 'variable') {
    if (term.inGrant && node.name === 'record') return [];
    return [node.name === 'value' ? (term.owner ?? node.name) : node.name];
  }
  if (node.kind === 'index' && node.key.kind === 'variable' && node.key.name === everyItem) {
    const list = node.target.type.kind === 'list' ? stepsOf({ ...term, node: node.target }) : undefined;
    return list && [...list, everyItem];
  }
  const before = node.kind === 'select' ? stepsOf({ ...term, node: node.target }) : undefined;
  return before && node.kind === 'select' ? [...before, node.member] : undefined;
}

/**
 * The conditions that hold whenever this path gives `changed` a new value with no person involved,
 * and `present` has one. An update runs only the asserts that read something that it changes.
 */
export function factsOf(path: WritePath, changed: string, present: string): Term[] {
  const { entity, operation, grant, needsPerson } = path;
  const facts: Term[] = grant.when ? [{ node: grant.when.node, inGrant: true }] : [];
  for (const node of path.facts ?? []) facts.push({ node });
  for (const { assert, on, enforcement } of entity.checks) {
    // Where every call is held, what is left to tell is what a person can be asked to approve.
    const binds = enforcement.effect === 'confirm' ? !needsPerson : enforcement.effect !== 'observe';
    if (binds && on.includes(operation)) facts.push({ node: assert.node });
  }
  for (const { name, assert, optional } of entity.fields.values()) {
    if (!assert || (optional && name !== present.split('.')[0])) continue;
    if (operation === 'create' || name === changed || assert.variables.has(changed)) {
      facts.push({ node: assert.node, owner: name });
    }
  }
  return facts;
}

/** The parts of a chain of one operator, or the node alone. */
export function operands(node: Node, operator: string): Node[] {
  const isChain = node.kind === 'call' && node.name === operator;
  return isChain ? node.args.flatMap((part) => operands(part, operator)) : [node];
}

const negations: Partial<Record<string, string>> = { '<': '>=', '<=': '>', '>': '<=', '>=': '<', '!=': '==' };

export interface BoundOptions {
  /** Ask what the field is at least: `<=` then relates it to a term below it. */
  readonly below?: boolean;
  /** What a part with no `&&`, `||`, `!` or `?:` says by being true or false, other than by comparing. */
  readonly atom?: (term: Term, truth: boolean) => Bound;
}

/**
 * The bound that a true condition puts on a field that is present, given the bound that each
 * relation would. Whatever is not understood bounds nothing; a case that cannot occur gives zero.
 */
export function boundFrom(
  fact: Term,
  path: WritePath,
  field: string,
  relate: (relation: Relation, other: Term) => Bound,
  options: BoundOptions = {},
): Bound {
  const isField = (node: Node): boolean => stepsOf({ ...fact, node })?.join('.') === field;

  function from(node: Node, truth: boolean): Bound {
    if (node.kind === 'has' && isField(node.operand)) return truth ? unbounded : zero;
    const known = settledTruth(node, path);
    if (known !== undefined) return known === truth ? unbounded : zero;
    if (node.kind === 'comprehension' && node.macro === 'all' && truth) {
      const list = node.target.type.kind === 'list' && stepsOf({ ...fact, node: node.target })?.join('.');
      // Any other list may be empty.
      return list && field.startsWith(`${list}.${everyItem}`)
        ? from(bodyForEveryItem(node), true)
        : unbounded;
    }
    const joins = node.kind === 'call' && ['!', '?:', '&&', '||'].includes(node.name);
    if (!joins && options.atom) return options.atom({ ...fact, node }, truth);
    if (node.kind !== 'call') return unbounded;
    const [a, b, c] = node.args;
    if (a && node.name === '!') return from(a, !truth);
    if (!a || !b) return unbounded;
    if (c && node.name === '?:') {
      return most([least([from(a, true), from(b, truth)]), least([from(a, false), from(c, truth)])]);
    }
    if (node.name === '&&' || node.name === '||') {
      return ((node.name === '&&') === truth ? least : most)([from(a, truth), from(b, truth)]);
    }
    const below = (relation: Relation, low: Node, high: Node): Bound =>
      isField(low) ? relate(relation, { ...fact, node: high }) : unbounded;
    const operator = truth ? node.name : negations[node.name];
    const [left, right] = options.below ? [b, a] : [a, b];
    if (operator === '<' || operator === '<=') return below('<=', left, right);
    if (operator === '>' || operator === '>=') return below('<=', right, left);
    if (operator === '==') return least([below('==', a, b), below('==', b, a)]);
    return operator === 'in' ? below('in', a, b) : unbounded;
  }

  return from(fact.node, true);
}

/** The truth of a simple condition that depends only on the operation and on the actor being an agent. */
export function settledTruth(node: Node, { operation }: WritePath): boolean | undefined {
  if (node.kind === 'has' && stepsOf({ node: node.operand })?.join('.') === 'old')
    return operation !== 'create';
  if (!isSettled(node)) return undefined;
  const truth = settledValue(node);
  return typeof truth === 'boolean' ? truth : undefined;
}

/** The value of an expression made of constants and `actor.kind`. */
export function settledValue(node: Node): Value | undefined {
  if (!isSettled(node)) return undefined;
  return evaluatorOf(node)({ variable: () => ({ kind: 'agent' }), record: () => undefined });
}

function isSettled(node: Node): boolean {
  if (node.kind === 'call') return !isOriginCall(node) && !isFlagCall(node) && node.args.every(isSettled);
  if (node.kind === 'list') return node.items.every(isSettled);
  return node.kind === 'literal' || stepsOf({ node })?.join('.') === 'actor.kind';
}
