import { Decimal } from '../../values/decimal.js';
import { cellsOf } from '../../expression/builtins/tables.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import type { Field, NumberShape } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import type { Reach } from '../reach/reach.js';
import {
  constant,
  least,
  most,
  plus,
  times,
  unbounded,
  zero,
  type Bound,
  type Extent,
} from '../reach/bound.js';
import { boundFrom, factsOf, settledTruth, settledValue, stepsOf, type Term } from '../reach/conditions.js';
import { factNamed } from '../reach/fetched.js';
import { bodyForEveryItem, itemOf } from '../reach/inline.js';
import { enforcedOn } from './limits-on.js';
import { declaredShape, isNonNegative, movesOf, onlyLowers } from '../reach/steps.js';
import type { WritePath } from '../reach/write-path.js';

/** Fields can bound each other in any pattern. Past this many visits, a field counts as unbounded. */
const maxFieldVisits = 64;

/** A write that gives `changed` a new value. */
interface Change {
  readonly path: WritePath;
  readonly changed: string;
}

/** Upper bounds on values, for one question. Formulas are over the records as the agent finds them. */
export class Ceilings {
  readonly #open = new Set<string>();
  #visits = 0;

  constructor(
    private readonly reach: Reach,
    /** A reference input of a named action. Bounds then name the fields of its record that no agent changes. */
    private readonly anchor?: string,
  ) {}

  /** The most by which one write raises a field, by its shape and rules alone. */
  ofIncrease(path: WritePath, field: Field): Bound {
    const change = { path, changed: field.name };
    const value = this.#ofField(change, field);
    if (path.operation === 'create') return value;
    const { min } = numberShape(field);
    const depth = min === undefined ? unbounded : constant(new Decimal(min).negated());
    const steps = factsOf(path, field.name, field.name).map((fact) =>
      boundFrom(fact, path, field.name, (relation, other) =>
        relation === 'in' ? unbounded : this.#aboveOld(change, other),
      ),
    );
    // Clearing a negative value raises it to zero, and no rule on the value sees that.
    const mayClear = field.optional && (!path.effect || !path.effect.values.has(field.name));
    const moved = this.#ofMoves(path, movesOf(this.reach, path, field.name, 'increase'));
    return most([least([plus(value, depth), moved, ...steps]), mayClear ? depth : zero]);
  }

  /** The most by which one update lowers a field. */
  ofDecrease(path: WritePath, field: Field): Bound {
    const { min } = numberShape(field);
    const depth = min === undefined ? unbounded : constant(new Decimal(min).negated());
    return least([
      this.#ofMoves(path, movesOf(this.reach, path, field.name, 'decrease')),
      plus(this.ofStored(path.entity.name, field.name, 'all'), depth),
    ]);
  }

  /** What the totals and limits that count a field let one write add, under any key. */
  ofTotals(path: WritePath, field: Field): Bound[] {
    const caps = path.entity.draws
      .filter((draw) => draw.field === field.name)
      .flatMap(({ reference, anchorEntity, anchorField, fact }): Bound | Bound[] => {
        if (fact) return { kind: 'answer', operation: anchorEntity, field: anchorField };
        const anchor = path.entity.fields.get(reference);
        return anchor
          ? this.ofStored(anchorEntity, anchorField, extentOf(this.reach, path, field.name, anchor))
          : [];
      });
    return [...caps, ...enforcedOn(this.reach, path, field).map(({ max }) => constant(max))];
  }

  /** The most that a stored field holds, or that the agent can make it hold. */
  ofStored(entity: string, name: string, over: Extent): Bound {
    const field = this.reach.field(entity, name);
    if (!field) return unbounded;
    const declared = constant(numberShape(field).max);
    const paths = this.reach.writing(entity, name);
    const raising = paths.filter((path) => !onlyLowers(this.reach, path, name));
    const isOnlySpent =
      (paths.length > 0 && raising.length === 0) ||
      field.waivers?.every(({ direction }) => direction === 'down');
    if (!isOnlySpent && this.reach.whyWritable(entity, name) !== undefined) return declared;
    const written = raising.map((path) => this.#ofField({ path, changed: name }, field));
    return least([declared, most([{ kind: 'greatest', entity, field: name, over }, ...written])]);
  }

  #ofMoves({ effect }: WritePath, moves: readonly Node[] | undefined): Bound {
    if (!effect || !moves) return unbounded;
    return most(moves.map((node) => this.#ofTerm({ path: effect.call, changed: '' }, { node })));
  }

  #ofField(change: Change, field: Field): Bound {
    const { path, changed } = change;
    const { name, bind } = field;
    const declared = constant(numberShape(field).max);
    const key = `${path.id} ${name}`;
    if (this.#open.has(key) || ++this.#visits > maxFieldVisits) return declared;
    this.#open.add(key);
    const bounds = factsOf(path, changed, name).map((fact) =>
      boundFrom(fact, path, name, (_, other) => this.#ofTerm(change, other)),
    );
    // On update, `actor` in a bind is the record's creator, of whose claims and records nothing is known.
    if (bind && (path.operation === 'create' || (name === changed && !bind.variables.has('actor')))) {
      bounds.push(this.#ofTerm(change, { node: bind.node }));
    }
    const value = path.effect?.values.get(name);
    if (value && (name === changed || !path.effect?.definition.set.get(name)?.ifPresent)) {
      bounds.push(this.#ofMoves(path, [value]));
    }
    if (path.named) bounds.push(...this.ofTotals(path, field));
    this.#open.delete(key);
    return least([declared, ...bounds]);
  }

  #aboveOld(change: Change, term: Term): Bound {
    const isOld = (node: Node): boolean => stepsOf({ ...term, node })?.join('.') === `old.${change.changed}`;
    const { node } = term;
    if (isOld(node)) return zero;
    const [a, b] = node.kind === 'call' && node.name === '+' ? node.args : [];
    if (!a || !b || !(isOld(a) || isOld(b))) return unbounded;
    return this.#ofTerm(change, { ...term, node: isOld(a) ? b : a });
  }

  /** Of a number, or of every item of a list that is written out. */
  #ofTerm(change: Change, term: Term): Bound {
    const { node } = term;
    const of = (part: Node): Bound => this.#ofTerm(change, { ...term, node: part });
    if (node.kind === 'list') return most(node.items.map(of));
    if (!isNumeric(node.type)) return unbounded;
    const settled = settledValue(node);
    if (typeof settled === 'string') return constant(settled);
    const cells = cellsOf(node);
    if (cells) return most(cells.map(of));
    if (node.kind !== 'call') return this.#ofName(change, term);

    const [a, b, c] = node.args;
    if (a && node.name === 'size' && 'maxLength' in a.type) return constant(String(a.type.maxLength));
    if (a?.type.kind === 'list' && node.name === 'sum')
      return times(constant(String(a.type.maxLength)), of(itemOf(a, a.type.element)));
    if (!a || !b) return unbounded;
    const hasNoSign = (part: Node): boolean =>
      isNonNegative(this.reach, change.path, { ...term, node: part });
    switch (node.name) {
      case 'min':
        return least(node.args.map(of));
      case 'max':
        return most(node.args.map(of));
      case '+':
        return plus(of(a), of(b));
      case '-':
        return hasNoSign(b) ? of(a) : unbounded;
      case '*':
        return hasNoSign(a) || hasNoSign(b) ? times(of(a), of(b)) : unbounded;
      case '?:': {
        const truth = settledTruth(a, change.path);
        if (!c) return unbounded;
        return truth === undefined ? most([of(b), of(c)]) : of(truth ? b : c);
      }
      default:
        return unbounded;
    }
  }

  #ofName(change: Change, term: Term): Bound {
    const { path, changed } = change;
    const { node } = term;
    const [first = '', second, ...further] = stepsOf(term) ?? [];
    const sibling = path.entity.fields.get(first);
    if (node.kind === 'select' && node.target.type.kind === 'record') {
      const { entity } = node.target.type;
      const isOfAnchor = path.named && first === this.anchor && second && further.length === 0;
      if (isOfAnchor && !this.reach.mayChange(entity, node.member))
        return { kind: 'anchor', reference: first, field: node.member };
      const named =
        sibling && further.length === 0 ? extentOf(this.reach, path, changed, sibling) : undefined;
      return this.ofStored(entity, node.member, named ?? lookupExtent(this.reach, node.target));
    }
    if (node.kind === 'index' && node.target.kind === 'list')
      return this.#ofTerm(change, { ...term, node: node.target });
    if (node.kind === 'index' && node.target.kind === 'comprehension' && node.target.macro === 'map') {
      const isOverList = node.target.target.type.kind === 'list';
      return isOverList ? this.#ofTerm(change, { ...term, node: bodyForEveryItem(node.target) }) : unbounded;
    }
    const shape = sibling && second === undefined ? undefined : declaredShape(this.reach, path, term);
    if (shape && isNumberShape(shape)) {
      const operation = factNamed(path, first)?.operation.name;
      if (operation && second && further.length === 0)
        return least([constant(shape.max), { kind: 'answer', operation, field: second }]);
      const name = stepsOf(term)?.join('.');
      if (!path.named || !sibling || !name) return constant(shape.max);
      return this.#ofField(change, { name, shape, optional: true, immutableAfterSet: false });
    }
    if (second === undefined) return sibling ? this.#ofField(change, sibling) : unbounded;
    if (further.length > 0) return unbounded;
    if (first === 'old') return this.ofStored(path.entity.name, second, 'all');
    return first === 'actor' ? { kind: 'claim', name: second } : unbounded;
  }
}

function lookupExtent(reach: Reach, record: Node): Extent {
  if (record.kind !== 'lookup') return 'all';
  if (stepsOf({ node: record.key })?.join('.') === 'actor.user_name') return 'own';
  return record.scoped ? reach.readExtent(record.entity) : 'all';
}

/** The records that a reference can name when `changed` gets a new value. */
export function extentOf(reach: Reach, path: WritePath, changed: string, reference: Field): Extent {
  const { entity, operation } = path;
  const { name, shape, bind } = reference;
  if (path.effect) {
    const value = operation === 'create' ? path.effect.values.get(name) : undefined;
    const input = value?.kind === 'variable' ? path.effect.call.entity.fields.get(value.name) : undefined;
    return input ? extentOf(reach, path.effect.call, input.name, input) : 'all';
  }
  const chosenByServer = bind && ![...bind.variables].some((variable) => entity.fields.has(variable));
  const field = entity.fields.get(changed);
  // An update looks again at a reference that stays only if a binding or a total leans on it.
  const isLookedAt =
    operation === 'create' ||
    changed === name ||
    [field?.assert, field?.bind].some((rule) => rule?.variables.has(name)) ||
    entity.draws.some((draw) => draw.field === changed && draw.reference === name);
  return shape.type === 'reference' && isLookedAt && !chosenByServer ? reach.readExtent(shape.entity) : 'all';
}

export function numberShape({ shape }: Field): Pick<NumberShape, 'min' | 'max'> {
  return isNumberShape(shape) ? shape : {};
}

/** The most by which one write raises a field. Under any key, one write cannot pass a whole limit. */
export function perCall(reach: Reach, path: WritePath, field: Field): Bound {
  return least([new Ceilings(reach).ofIncrease(path, field), ...new Ceilings(reach).ofTotals(path, field)]);
}
