import { tableName } from '../../expression/builtins/tables.js';
import type { Expression } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { isNumeric, type Type } from '../../expression/type.js';
import { childrenOf } from '../../expression/walk.js';
import { sidesOf } from '../reach/linear.js';
import type { Contract, Shape } from '../../contract/contract.js';

/** A sum, however it is spelt, in which an agent can cancel a large number with a negative one. */
export interface Netting {
  readonly expression: Expression;
  readonly node: Node;
}

/** What an agent can do to a value. A list or a map is described by its items. */
export interface Influence {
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
  readonly member?: (name: string) => Influence;
}

export type Influences = (variable: string) => Influence;

/** Chosen numbers on one side of a sum. `negative`: one of them can be below zero. */
interface Addends {
  readonly count: number;
  readonly negative: boolean;
}

/** A value of this shape that an agent chooses freely, but for the paths that a rule keeps from being negative. */
export function chosenInfluence(shape: Shape, path: string, guarded: ReadonlySet<string>): Influence {
  if ('items' in shape) return chosenInfluence(shape.items, path, guarded);
  if (shape.type === 'reference') return {};
  const member = (name: string): Influence => {
    const part = shape.type === 'object' && shape.fields.get(name);
    return part ? chosenInfluence(part.shape, `${path}.${name}`, guarded) : {};
  };
  const isNumber = shape.type === 'integer' || shape.type === 'decimal' || shape.type === 'currency';
  const negative = isNumber && (shape.min?.startsWith('-') ?? true) && !guarded.has(path);
  return { chosen: true, negative, path, member };
}

/** A value that is `influence`, and must also fit what `allowed` describes. */
export function narrowed(influence: Influence, allowed: Influence): Influence {
  return {
    ...influence,
    path: allowed.path,
    negative: influence.negative && allowed.negative,
    member: (name) => narrowed(influence.member?.(name) ?? {}, allowed.member?.(name) ?? {}),
  };
}

/** Follows what an agent chooses through one expression. */
export class InfluenceReader {
  constructor(
    private readonly contract: Contract,
    private readonly expression: Expression,
  ) {}

  influenceOf(node: Node, influences: Influences): Influence {
    switch (node.kind) {
      case 'variable':
        return influences(node.name);
      case 'select':
        return this.#memberOf(node.target, node.member, influences);
      case 'index':
        return without(this.influenceOf(node.target, influences), []);
      case 'list':
        return either(node.items.map((item) => this.influenceOf(item, influences)));
      case 'object': {
        const members = new Map(
          [...node.entries].map(([name, value]) => [name, this.influenceOf(value, influences)]),
        );
        if (node.type.kind === 'map') return either([...members.values()]);
        return { ...either([...members.values()]), member: (name) => members.get(name) ?? {} };
      }
      case 'comprehension': {
        const item = this.influenceOf(node.target, influences);
        const inner = withInfluence(influences, node.variable, item);
        if (node.macro === 'map') return this.influenceOf(node.body, inner);
        return node.macro === 'filter' ? without(item, this.guardedBy(node.body, inner)) : {};
      }
      case 'call':
        return this.#callOf(node, influences);
      default:
        return {};
    }
  }

  /** The paths that cannot be negative if this condition holds. */
  guardedBy(node: Node, influences: Influences): string[] {
    if (node.kind === 'comprehension' && node.macro === 'all')
      return this.guardedBy(
        node.body,
        withInfluence(influences, node.variable, this.influenceOf(node.target, influences)),
      );
    if (node.kind !== 'call') return [];
    if (node.name === '&&') return node.args.flatMap((part) => this.guardedBy(part, influences));
    const [small, large] = sidesOf(node);
    const isFloor =
      small?.kind === 'literal' && isNumeric(small.type) && !(small.value as string).startsWith('-');
    const path = isFloor && large ? this.influenceOf(large, influences).path : undefined;
    return path === undefined ? [] : [path];
  }

  /** The nettings that defeat a comparison in this node. `wanted` is what it must come to, if that is known. */
  defeating(
    node: Node,
    influences: Influences,
    wanted: boolean | undefined,
    ofLet: (name: string, wanted?: boolean) => Netting[],
  ): Netting[] {
    const within = (child: Node, outcome: boolean | undefined, inner = influences): Netting[] =>
      this.defeating(child, inner, outcome, ofLet);
    if (node.kind === 'variable') return ofLet(node.name, wanted);
    if (node.kind === 'comprehension') {
      const inner = withInfluence(influences, node.variable, this.influenceOf(node.target, influences));
      const passesOn = node.macro === 'all' || node.macro === 'exists';
      return [...within(node.target, undefined), ...within(node.body, passesOn ? wanted : undefined, inner)];
    }
    if (node.kind !== 'call') return childrenOf(node).flatMap((child) => within(child, undefined));
    if (node.name === '!')
      return node.args.flatMap((arg) => within(arg, wanted === undefined ? wanted : !wanted));
    if (['&&', '||', '?:'].includes(node.name))
      return node.args.flatMap((arg, at) => within(arg, node.name === '?:' && at === 0 ? undefined : wanted));

    const [small = {}, large = {}] = sidesOf(node).map((side) => this.influenceOf(side, influences));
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
        ? node.args.map((arg) => this.influenceOf(arg, influences)).map((side) => side.lowered ?? side.raised)
        : []),
    ];
    return [
      ...found.filter((each) => each !== undefined),
      ...node.args.flatMap((arg) => within(arg, undefined)),
    ];
  }

  #memberOf(target: Node, name: string, influences: Influences): Influence {
    if (target.type.kind !== 'record') return this.influenceOf(target, influences).member?.(name) ?? {};
    // The anchor check keeps an agent from the other stored fields, and `balance + change` is meant to net.
    const field = this.contract.entities.get(target.type.entity)?.fields.get(name);
    if (!field?.agentWritable || !('items' in field.shape)) return {};
    return chosenInfluence(field.shape, `${target.type.entity}/${name}`, new Set());
  }

  #callOf(node: Extract<Node, { kind: 'call' }>, influences: Influences): Influence {
    const args = node.args.map((arg) => this.influenceOf(arg, influences));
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
        return {
          ...any,
          negative: node.args.every(({ type }) => isNumeric(type)) ? any.negative : any.chosen,
        };
      case 'getHours':
      case 'getMinutes':
      case 'getSeconds':
      case 'getMilliseconds':
        return node.args[0]?.type.kind === 'duration' ? { ...any, negative: any.chosen } : any;
      case 'math.bitNot':
      case 'math.bitShiftLeft':
      case 'math.bitXor':
      case 'math.bitOr':
        return { ...any, negative: any.chosen };
      case tableName:
        return node.args[0] ? ofCells(first, node.args[0].type, node.type) : any;
      default:
        return any;
    }
  }
}

export function withInfluence(influences: Influences, name: string, influence: Influence): Influences {
  return (variable) => (variable === name ? influence : influences(variable));
}

function either(influences: readonly Influence[]): Influence {
  const members = new Map<string, Influence>();
  return {
    chosen: influences.some(({ chosen }) => chosen),
    negative: influences.some(({ negative }) => negative),
    lowered: influences.find(({ lowered }) => lowered)?.lowered,
    raised: influences.find(({ raised }) => raised)?.raised,
    member: (name) => {
      const member =
        members.get(name) ?? either(influences.map((influence) => influence.member?.(name) ?? {}));
      members.set(name, member);
      return member;
    },
  };
}

/** An object that is read as a map is described by its members, as a map is by its items. */
function ofCells(influence: Influence, from: Type, to: Type): Influence {
  if (from.kind !== 'object' || to.kind !== 'map') return influence;
  return either(
    [...from.members].map(([name, { type }]) => ofCells(influence.member?.(name) ?? {}, type, to.element)),
  );
}

/** Some items of a list, picked by place or by a filter. The result has no path, since a rule on it says nothing of the other items. */
function without({ path, ...influence }: Influence, guarded: readonly string[]): Influence {
  return {
    ...influence,
    negative: influence.negative && (path === undefined || !guarded.includes(path)),
    member: (name) => without(influence.member?.(name) ?? {}, guarded),
  };
}

/** The chosen numbers that a value adds, and those that it takes away. */
function addendsOf({ addends, chosen, negative }: Influence): readonly [Addends, Addends] {
  return (
    addends ?? [
      { count: chosen ? 1 : 0, negative: negative === true },
      { count: 0, negative: false },
    ]
  );
}

/** The addends of `a + b`, or of `a - b`. */
function joined(a: Influence, operator: string, b: Influence): readonly [Addends, Addends] {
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
