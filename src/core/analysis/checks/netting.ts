import type { Expression } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import { childrenOf } from '../../expression/walk.js';
import { sidesOf } from '../reach/linear.js';
import type { Contract, Shape } from '../../contract/contract.js';

/** A sum, however it is spelt, in which an agent can cancel a large number with a negative one. */
export interface Netting {
  readonly expression: Expression;
  readonly node: Node;
}

/** What an agent can do to a value. A list or a map is described by its items. */
export interface Term {
  readonly chosen?: boolean;
  /** The agent can choose it to be below zero. */
  readonly negative?: boolean;
  /** By this, the agent can make it lower, or higher, than its parts suggest. */
  readonly lowered?: Netting | undefined;
  readonly raised?: Netting | undefined;
  /** If it is a sum or a difference: the chosen numbers that it adds, and those that it takes away. */
  readonly addends?: readonly [Addends, Addends];
  /** The field or input that it is, or the part of one, as in `lines.price`. */
  readonly path?: string;
  readonly member?: (name: string) => Term;
}

export type Terms = (variable: string) => Term;

/** Chosen numbers on one side of a sum. `negative`: one of them can be below zero. */
interface Addends {
  readonly count: number;
  readonly negative: boolean;
}

/** A value of this shape that an agent chooses freely, but for the paths that a rule keeps from being negative. */
export function chosenTerm(shape: Shape, path: string, guarded: ReadonlySet<string>): Term {
  if ('items' in shape) return chosenTerm(shape.items, path, guarded);
  if (shape.type === 'reference') return {};
  const member = (name: string): Term => {
    const part = shape.type === 'object' && shape.fields.get(name);
    return part ? chosenTerm(part.shape, `${path}.${name}`, guarded) : {};
  };
  const isNumber = shape.type === 'integer' || shape.type === 'decimal' || shape.type === 'currency';
  const negative = isNumber && (shape.min?.startsWith('-') ?? true) && !guarded.has(path);
  return { chosen: true, negative, path, member };
}

/** A value that is `term`, and must also fit what `allowed` describes. */
export function narrowed(term: Term, allowed: Term): Term {
  return {
    ...term,
    path: allowed.path,
    negative: term.negative && allowed.negative,
    member: (name) => narrowed(term.member?.(name) ?? {}, allowed.member?.(name) ?? {}),
  };
}

/** Follows what an agent chooses through one expression. */
export class TermReader {
  constructor(
    private readonly contract: Contract,
    private readonly expression: Expression,
  ) {}

  termOf(node: Node, terms: Terms): Term {
    switch (node.kind) {
      case 'variable':
        return terms(node.name);
      case 'select':
        return this.#memberOf(node.target, node.member, terms);
      case 'index':
        return without(this.termOf(node.target, terms), []);
      case 'list':
        return either(node.items.map((item) => this.termOf(item, terms)));
      case 'object': {
        const members = new Map([...node.entries].map(([name, value]) => [name, this.termOf(value, terms)]));
        return { ...either([...members.values()]), member: (name) => members.get(name) ?? {} };
      }
      case 'comprehension': {
        const item = this.termOf(node.target, terms);
        const inner = withTerm(terms, node.variable, item);
        if (node.macro === 'map') return this.termOf(node.body, inner);
        return node.macro === 'filter' ? without(item, this.guardedBy(node.body, inner)) : {};
      }
      case 'call':
        return this.#callOf(node, terms);
      default:
        return {};
    }
  }

  /** The paths that cannot be negative if this condition holds. */
  guardedBy(node: Node, terms: Terms): string[] {
    if (node.kind === 'comprehension' && node.macro === 'all')
      return this.guardedBy(node.body, withTerm(terms, node.variable, this.termOf(node.target, terms)));
    if (node.kind !== 'call') return [];
    if (node.name === '&&') return node.args.flatMap((part) => this.guardedBy(part, terms));
    const [small, large] = sidesOf(node);
    const isFloor =
      small?.kind === 'literal' && isNumeric(small.type) && !(small.value as string).startsWith('-');
    const path = isFloor && large ? this.termOf(large, terms).path : undefined;
    return path === undefined ? [] : [path];
  }

  /** The nettings that defeat a comparison in this node. `wanted` is what it must come to, if that is known. */
  defeating(
    node: Node,
    terms: Terms,
    wanted: boolean | undefined,
    ofLet: (name: string, wanted?: boolean) => Netting[],
  ): Netting[] {
    const within = (child: Node, outcome: boolean | undefined, inner = terms): Netting[] =>
      this.defeating(child, inner, outcome, ofLet);
    if (node.kind === 'variable') return ofLet(node.name, wanted);
    if (node.kind === 'comprehension') {
      const inner = withTerm(terms, node.variable, this.termOf(node.target, terms));
      const passesOn = node.macro === 'all' || node.macro === 'exists';
      return [...within(node.target, undefined), ...within(node.body, passesOn ? wanted : undefined, inner)];
    }
    if (node.kind !== 'call') return childrenOf(node).flatMap((child) => within(child, undefined));
    if (node.name === '!')
      return node.args.flatMap((arg) => within(arg, wanted === undefined ? wanted : !wanted));
    if (['&&', '||', '?:'].includes(node.name))
      return node.args.flatMap((arg, at) => within(arg, node.name === '?:' && at === 0 ? undefined : wanted));

    const [small = {}, large = {}] = sidesOf(node).map((side) => this.termOf(side, terms));
    // Entries that must balance are meant to cancel.
    const isEquation = ['==', '!='].includes(node.name) && !node.args.some(isZero);
    // `p <= cap - q` is `p + q <= cap`.
    const [up, down] = joined(small, '-', large).map((side) =>
      cancels(side) ? { expression: this.expression, node } : undefined,
    );
    const found = [
      ...(wanted === false ? [] : [small.lowered ?? large.raised ?? up]),
      ...(wanted === true ? [] : [small.raised ?? large.lowered ?? down]),
      ...(isEquation
        ? node.args.map((arg) => this.termOf(arg, terms)).map((side) => side.lowered ?? side.raised)
        : []),
    ];
    return [
      ...found.filter((each) => each !== undefined),
      ...node.args.flatMap((arg) => within(arg, undefined)),
    ];
  }

  #memberOf(target: Node, name: string, terms: Terms): Term {
    if (target.type.kind !== 'record') return this.termOf(target, terms).member?.(name) ?? {};
    // The anchor check keeps an agent from the other stored fields, and `balance + change` is meant to net.
    const field = this.contract.entities.get(target.type.entity)?.fields.get(name);
    if (!field?.agentWritable || !('items' in field.shape)) return {};
    return chosenTerm(field.shape, `${target.type.entity}/${name}`, new Set());
  }

  #callOf(node: Extract<Node, { kind: 'call' }>, terms: Terms): Term {
    const args = node.args.map((arg) => this.termOf(arg, terms));
    const [first = {}, second] = args;
    const any = either(args);
    const netting = { expression: this.expression, node };
    switch (node.name) {
      case 'sum':
        return { ...any, lowered: any.lowered ?? (any.negative ? netting : undefined) };
      case '+': {
        const nets = isNumeric(node.type) && any.negative && first.chosen && second?.chosen;
        const addends = isNumeric(node.type) && second ? joined(first, '+', second) : undefined;
        return { ...any, addends, lowered: any.lowered ?? (nets ? netting : undefined) };
      }
      case '-': {
        const { chosen, lowered: raised, raised: lowered } = second ?? first;
        const whole = either([second ? first : {}, { chosen, negative: chosen, lowered, raised }]);
        const addends = joined(second ? first : {}, '-', second ?? first);
        const [up, down] = addends.map((side) => (cancels(side) ? netting : undefined));
        return { ...whole, addends, lowered: whole.lowered ?? up, raised: whole.raised ?? down };
      }
      case '?:':
        return either(args.slice(1));
      case 'abs':
        return { ...any, negative: false };
      case 'max':
        return { ...any, negative: args.every(({ negative }) => negative) };
      case 'size':
        return {};
      case 'int':
      case 'decimal':
        return { ...any, negative: node.args[0]?.type.kind === 'string' ? any.chosen : any.negative };
      default:
        return any;
    }
  }
}

export function withTerm(terms: Terms, name: string, term: Term): Terms {
  return (variable) => (variable === name ? term : terms(variable));
}

function either(terms: readonly Term[]): Term {
  const members = new Map<string, Term>();
  return {
    chosen: terms.some(({ chosen }) => chosen),
    negative: terms.some(({ negative }) => negative),
    lowered: terms.find(({ lowered }) => lowered)?.lowered,
    raised: terms.find(({ raised }) => raised)?.raised,
    member: (name) => {
      const member = members.get(name) ?? either(terms.map((term) => term.member?.(name) ?? {}));
      members.set(name, member);
      return member;
    },
  };
}

/** Some items of a list, picked by place or by a filter. The result has no path, since a rule on it says nothing of the other items. */
function without({ path, ...term }: Term, guarded: readonly string[]): Term {
  return {
    ...term,
    negative: term.negative && (path === undefined || !guarded.includes(path)),
    member: (name) => without(term.member?.(name) ?? {}, guarded),
  };
}

/** The chosen numbers that a value adds, and those that it takes away. */
function addendsOf({ addends, chosen, negative }: Term): readonly [Addends, Addends] {
  return (
    addends ?? [
      { count: chosen ? 1 : 0, negative: negative === true },
      { count: 0, negative: false },
    ]
  );
}

/** The addends of `a + b`, or of `a - b`. */
function joined(a: Term, operator: string, b: Term): readonly [Addends, Addends] {
  const [plus, minus] = addendsOf(a);
  const [up, down] = addendsOf(b);
  const both = (x: Addends, y: Addends): Addends => ({
    count: x.count + y.count,
    negative: x.negative || y.negative,
  });
  return operator === '+' ? [both(plus, up), both(minus, down)] : [both(plus, down), both(minus, up)];
}

function cancels({ count, negative }: Addends): boolean {
  return count > 1 && negative;
}

function isZero(node: Node): boolean {
  return node.kind === 'literal' && typeof node.value === 'string' && /^0(\.0*)?$/.test(node.value);
}
