import { Decimal } from '../../expression/decimal.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import type { Field, NumberShape } from '../contract.js';
import { isNumberShape } from '../sections/shape.js';
import { constant, least, most, plus, times, unbounded, zero, type Bound, type Reach } from './bound.js';
import { boundFrom, factsOf, settledTruth, settledValue, stepsOf, type Term } from './facts.js';
import type { AgentWrites, WritePath } from './write-path.js';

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

  constructor(private readonly writes: AgentWrites) {}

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
    return most([least([plus(value, depth), ...steps]), field.optional ? depth : zero]);
  }

  /** The most that a stored field holds, or that the agent can make it hold. */
  ofStored(entity: string, name: string, over: Reach): Bound {
    const field = this.writes.field(entity, name);
    if (!field) return unbounded;
    const declared = constant(numberShape(field).max);
    if (this.writes.whyWritable(entity, name) !== undefined) return declared;
    const written = this.writes
      .writing(entity, name)
      .map((path) => this.#ofField({ path, changed: name }, field));
    return least([declared, most([{ kind: 'greatest', entity, field: name, over }, ...written])]);
  }

  #ofField(change: Change, field: Field): Bound {
    const { path, changed } = change;
    const { name, bind } = field;
    const declared = constant(numberShape(field).max);
    const key = `${path.role.name} ${path.action} ${name}`;
    if (this.#open.has(key) || ++this.#visits > maxFieldVisits) return declared;
    this.#open.add(key);
    const bounds = factsOf(path, changed, name).map((fact) =>
      boundFrom(fact, path, name, (_, other) => this.#ofTerm(change, other)),
    );
    if (bind && (path.operation === 'create' || name === changed)) {
      bounds.push(this.#ofTerm(change, { node: bind.node }));
    }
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
    if (node.kind !== 'call') return this.#ofName(change, term);

    const [a, b, c] = node.args;
    if (!a || !b) return unbounded;
    const isNonNegative = (part: Node): boolean => this.#isNonNegative(change, { ...term, node: part });
    switch (node.name) {
      case 'min':
        return least(node.args.map(of));
      case 'max':
        return most(node.args.map(of));
      case '+':
        return plus(of(a), of(b));
      case '-':
        return isNonNegative(b) ? of(a) : unbounded;
      case '*':
        return isNonNegative(a) || isNonNegative(b) ? times(of(a), of(b)) : unbounded;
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
      const over =
        sibling && further.length === 0 ? reachOf(this.writes, path, changed, sibling) : ('all' as const);
      return this.ofStored(entity, node.member, over);
    }
    if (second === undefined) return sibling ? this.#ofField(change, sibling) : unbounded;
    if (further.length > 0) return unbounded;
    if (first === 'old') return this.ofStored(path.entity.name, second, 'all');
    return first === 'actor' ? { kind: 'claim', name: second } : unbounded;
  }

  #isNonNegative({ path }: Change, term: Term): boolean {
    const { node } = term;
    const steps = stepsOf(term);
    const field =
      node.kind === 'select' && node.target.type.kind === 'record'
        ? this.writes.field(node.target.type.entity, node.member)
        : path.entity.fields.get(steps?.join('.') ?? '');
    const lowest = field ? numberShape(field).min : settledValue(node);
    return typeof lowest === 'string' && new Decimal(lowest).gte(0);
  }
}

/** The records that a reference can name when `changed` gets a new value. */
export function reachOf(writes: AgentWrites, path: WritePath, changed: string, reference: Field): Reach {
  const { entity, operation } = path;
  const { name, shape, bind } = reference;
  const chosenByServer = bind && ![...bind.variables].some((variable) => entity.fields.has(variable));
  const field = entity.fields.get(changed);
  // An update looks again at a reference that stays only if a binding or a total leans on it.
  const isLookedAt =
    operation === 'create' ||
    changed === name ||
    [field?.assert, field?.bind].some((rule) => rule?.variables.has(name)) ||
    entity.draws.some((draw) => draw.field === changed && draw.reference === name);
  return shape.type === 'reference' && isLookedAt && !chosenByServer ? writes.readReach(shape.entity) : 'all';
}

export function numberShape({ shape }: Field): Pick<NumberShape, 'min' | 'max'> {
  return isNumberShape(shape) ? shape : {};
}
