import { Decimal } from '../../values/decimal.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import type { Shape } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import type { Reach } from './reach.js';
import { isZero, unbounded, zero, type Bound } from './bound.js';
import { boundFrom, factsOf, operands, settledValue, stepsOf, type Term } from './conditions.js';
import { factNamed } from './fetched.js';
import { shapeOf } from './leaves.js';
import { sidesOf } from './linear.js';
import { bodyForEveryItem, itemOf } from './inline.js';
import type { WritePath } from './write-path.js';
import { waiverFor } from '../../contract/waiver.js';

export type Direction = 'increase' | 'decrease';

const keepsSign = new Set(['round', 'floor', 'ceil', 'int', 'decimal']);

/**
 * For an effect such as `balance: account.balance - amount`: expressions over the call, the greatest of
 * which is the most that one write moves the field this way. None if it never does; undefined if unknown.
 */
export function movesOf(
  reach: Reach,
  path: WritePath,
  field: string,
  direction: Direction,
): Node[] | undefined {
  const { effect, operation, entity, action } = path;
  const definition = operation === 'update' ? entity.fields.get(field) : undefined;
  const enforced = definition && isNumberShape(definition.shape) && waiverFor(definition, action)?.direction;
  if (enforced === (direction === 'increase' ? 'down' : 'up')) return [];
  const value = effect?.written.get(field);
  if (!effect || !value) return undefined;
  if (operation === 'create') return direction === 'increase' ? [effect.values.get(field) ?? value] : [];
  const isOld = (node: Node): boolean =>
    node.kind === 'select' && node.member === field && effect.isTarget(node.target);

  const from = (node: Node): Node[] | undefined => {
    if (isOld(node)) return [];
    const [a, b] = node.kind === 'call' ? node.args : [];
    if (node.kind !== 'call' || !a || !b) return undefined;
    if (node.name === '?:') return fromAll(node.args.slice(1));
    if (node.name === (direction === 'increase' ? 'max' : 'min')) return fromAll(node.args);
    if (node.name === 'min' || node.name === 'max') return node.args.map(fromWhole).find(Boolean);
    const isSum = node.name === '+';
    if (!isSum && node.name !== '-') return undefined;
    const left = from(a);
    const [earlier, other] = left ? [left, b] : [isSum ? from(b) : undefined, a];
    if (!earlier) return undefined;
    const step = effect.inlined(other);
    if (isSum !== (direction === 'increase'))
      return isNonNegative(reach, effect.call, { node: step }) ? earlier : undefined;
    return [step, ...earlier.map((each): Node => ({ ...node, name: '+', args: [each, step] }))];
  };
  // In `once ? 0 : balance - amount`, the 0 is no more than any balance.
  const fromWhole = (node: Node): Node[] | undefined => {
    const fixed = direction === 'increase' && isNumeric(node.type) ? settledValue(node) : undefined;
    const isFloor =
      typeof fixed === 'string' && new Decimal(fixed).lte(floorOf(reach, path, field) ?? -Infinity);
    return isFloor ? [] : from(node);
  };
  const fromAll = (nodes: readonly Node[]): Node[] | undefined => {
    const moves = nodes.map(fromWhole);
    return moves.every((each) => each !== undefined) ? moves.flat() : undefined;
  };
  return fromWhole(value);
}

/** The least that an effect finds in a field: by its type, or by a rule such as `amount <= card.balance`. */
function floorOf(reach: Reach, path: WritePath, name: string): string | undefined {
  const { effect, entity } = path;
  const field = entity.fields.get(name);
  if (!effect || !field || !isNumberShape(field.shape)) return undefined;
  const { min } = field.shape;
  // An absent number counts as 0.
  if (isAtLeastZero(min)) return field.optional ? '0' : min;
  // A rule sees what was stored, which only the first write is sure to find.
  if (effect.action.effects[0] !== effect.definition || effect.definition.forEach) return min;
  const isCovering = (condition: Node): boolean => {
    const [low, high] = sidesOf(condition);
    const isOld = high?.kind === 'select' && high.member === name && effect.isTarget(high.target);
    return isOld && !!low && isNonNegative(reach, effect.call, { node: low });
  };
  const conditions = factsOf(effect.call, '', '').flatMap(({ node }) => operands(node, '&&'));
  return conditions.some(isCovering) ? '0' : min;
}

export function onlyLowers(reach: Reach, path: WritePath, field: string): boolean {
  return movesOf(reach, path, field, 'increase')?.length === 0;
}

export function isNonNegative(reach: Reach, path: WritePath, term: Term): boolean {
  const { node } = term;
  const shape = declaredShape(reach, path, term);
  if (isAtLeastZero(shape && isNumberShape(shape) ? shape.min : settledValue(node))) return true;
  const holds = (part: Node): boolean => isNonNegative(reach, path, { ...term, node: part });
  if (node.kind === 'index' && node.target.kind === 'comprehension' && node.target.macro === 'map')
    return node.target.target.type.kind === 'list' && holds(bodyForEveryItem(node.target));
  if (node.kind === 'call') {
    const { name, args } = node;
    const [first] = args;
    if (name === 'sum' && first?.type.kind === 'list') return holds(itemOf(first, first.type.element));
    if (name === '?:') return args.slice(1).every(holds);
    if (first && keepsSign.has(name) && isNumeric(first.type)) return holds(first);
    if (name === 'max') return args.some(holds);
    return ['size', 'abs'].includes(name) || (['+', '*', '/', 'min'].includes(name) && args.every(holds));
  }
  const name = path.named && stepsOf(term)?.join('.');
  if (!name || !shape) return false;
  const floor = (_: unknown, other: Term): Bound =>
    isAtLeastZero(settledValue(other.node)) ? zero : unbounded;
  return factsOf(path, name, name).some((fact) =>
    isZero(boundFrom(fact, path, name, floor, { below: true })),
  );
}

/** Of a field of the written record or a stored one, of a fact, or of a part of one of these. */
export function declaredShape(reach: Reach, path: WritePath, term: Term): Shape | undefined {
  return shapeOf(term.node, (node) => {
    if (node.kind === 'select' && node.target.type.kind === 'record')
      return reach.field(node.target.type.entity, node.member);
    const name = stepsOf({ ...term, node })?.join('.') ?? '';
    const fact = factNamed(path, name);
    return fact ? { shape: fact.operation.output } : path.entity.fields.get(name);
  });
}

function isAtLeastZero(value: unknown): boolean {
  return typeof value === 'string' && new Decimal(value).gte(0);
}
