import type { Node } from '../../expression/node.js';
import { childrenOf } from '../../expression/walk.js';
import type { Fact, Field } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import type { Reach } from '../reach/reach.js';
import { isBounded, unbounded, zero } from '../reach/bound.js';
import { boundFrom, factsOf, stepsOf, type Term } from '../reach/conditions.js';
import { factNamed, picksFact } from '../reach/fetched.js';
import { unknownMark } from '../reach/inline.js';
import { holdsMap, isNested, leavesOf } from '../reach/leaves.js';
import { holdsUntrusted } from '../../contract/shape.js';
import { isKeyOfStored } from './lookup-keys.js';
import { isQuoted } from './quoted.js';
import type { WritePath } from '../reach/write-path.js';
import { perCall } from './ceiling.js';
import { referrersRead } from '../../expression/referrers.js';

/** From the least say that an agent has in a value to the most. */
export const controls = ['bound', 'anchored', 'bounded', 'quoted', 'free'] as const;
export type Control = (typeof controls)[number];

type Ignored = (path: WritePath, field: string) => boolean;

/** Past this many visits, a value counts as free. */
const maxFieldVisits = 256;

export function loosest(found: readonly Control[]): Control {
  return controls.findLast((control) => found.includes(control)) ?? 'bound';
}

export interface InputControl {
  readonly control: Control;
  /** For a `quoted` value: what it may be instead. */
  readonly or?: readonly Control[];
}

/** As the report spells it: `anchored or quoted`. */
export function describeControl({ control, or = [] }: InputControl): string {
  return [...or, control].join(' or ');
}

/** The say of an agent that may take any of these ways. */
export function widestControl(inputs: readonly InputControl[]): InputControl {
  const found = inputs.flatMap(({ control, or = [] }) => [control, ...or]);
  const control = loosest(found);
  const or = (['anchored', 'bounded'] as const).filter((each) => found.includes(each));
  return control === 'quoted' && or.length > 0 ? { control, or } : { control };
}

export function inputControlOf(reach: Reach, start: WritePath, input: Field): InputControl {
  const alternatives = new Set<Control>();
  const open = new Set<string>();
  let visits = 0;

  function ofField(path: WritePath, field: Field): Control {
    const key = `${path.id} ${field.name}`;
    if (open.has(key) || ++visits > maxFieldVisits) return 'free';
    open.add(key);
    const value = field.bind?.node ?? path.effect?.values.get(field.name);
    const control = value ? ofDerived(path, field, { node: value }) : ofChosen(path, field);
    open.delete(key);
    return control;
  }

  function ofDerived(path: WritePath, field: Field, bind: Term): Control {
    if (path.operation === 'update' && !path.writes.has(field.name)) return 'bound';
    const source = ofTerm(field.bind ? path : (path.effect?.call ?? path), bind);
    if (source === 'bound') return source;
    const chosen = ofChosen(path, field);
    return chosen === 'free' && !isNumberShape(field.shape) ? source : chosen;
  }

  function ofChosen(path: WritePath, field: Field): Control {
    const { name, shape } = field;
    if (isNested(shape)) {
      return holdsMap(shape)
        ? 'free'
        : loosest(['anchored', ...leavesOf(field).map((leaf) => ofChosen(path, leaf))]);
    }
    if (shape.type === 'reference' || isKeyOfStored(reach, path, name) || picksFact(path, name))
      return 'anchored';
    if (shape.type === 'enum' || shape.type === 'boolean') return 'bounded';
    // Only in a call does every rule run on a nested value, whatever changes.
    if (name.includes('.') && !path.named)
      return isNumberShape(shape) && shape.max !== undefined ? 'bounded' : 'free';
    if (isNumberShape(shape) && isBounded(perCall(reach, path, field))) return 'bounded';
    const hasMax = isNumberShape(shape) && shape.max !== undefined;
    const isPinned = factsOf(path, name, name).some((fact) => pins(path, field, fact, 'bounded'));
    return hasMax || isPinned ? 'bounded' : ofQuoted(path, field);
  }

  function ofQuoted(path: WritePath, field: Field): Control {
    const { name } = field;
    if (isQuoted(path, name)) return 'quoted';
    const ways = new Set<Control>();
    const confines = (condition: Term): boolean => {
      const picks = isKeyOfStored(reach, path, name, [condition]);
      if (!picks && !pins(path, field, condition, 'quoted')) return false;
      ways.add(picks ? 'anchored' : 'bounded');
      return true;
    };
    if (!isQuoted(path, name, confines)) return 'free';
    for (const way of ways) alternatives.add(way);
    return 'quoted';
  }

  /** Whether the condition ties the value to something in which the agent has at most this say. */
  function pins(path: WritePath, { name, shape }: Field, condition: Term, most: Control): boolean {
    return isBounded(
      boundFrom(condition, path, name, (relation, other) => {
        if (relation === '<=' && (!isNumberShape(shape) || other.node.kind !== 'literal')) return unbounded;
        // Writing back a value that a record already holds adds nothing to what the agent can pick from.
        const copies = ({ effect, action }: WritePath, stored: string): boolean => {
          const value = effect?.values.get(stored);
          return (
            relation === '==' &&
            !!path.named &&
            action === path.action &&
            value?.kind === 'variable' &&
            value.name === name
          );
        };
        return loosest([most, ofTerm(path, other, copies)]) === most ? zero : unbounded;
      }),
    );
  }

  function ofStored(entity: string, name: string, ignored?: Ignored): Control {
    const field = reach.field(entity, name);
    if (!field) return 'bound';
    if (reach.whyWritable(entity, name) !== undefined) return 'free';
    const paths = reach.writing(entity, name).filter((path) => !ignored?.(path, name));
    return loosest(paths.map((path) => ofField(path, field)));
  }

  /** The answer may repeat what it was asked, and anyone may have written its untrusted text. */
  function ofFact(path: WritePath, fact: Fact, member: string | undefined): Control {
    const read = [...fact.operation.output.fields.values()].filter(({ name }) => (member ?? name) === name);
    if (read.some(holdsUntrusted) || ++visits > maxFieldVisits) return 'free';
    return loosest([...fact.args.values()].map(({ value }) => ofTerm(path, { node: value.node })));
  }

  function ofTerm(path: WritePath, term: Term, ignored?: Ignored): Control {
    const { node } = term;
    const { entity, operation } = path;
    const list = referrersRead(node);
    // Whoever can add a referrer, or take one away, has a say in how many there are.
    if (list && reach.unattended(list.entity).length > 0)
      return loosest(['bounded', ofTerm(path, { ...term, node: list.target })]);
    if (node.kind === 'select' && node.target.type.kind === 'record' && node.member !== 'id') {
      // Choosing among the records in scope gives no say in what they hold.
      const choice =
        node.target.kind === 'lookup' ? 'anchored' : ofTerm(path, { ...term, node: node.target });
      return loosest([
        choice === 'anchored' ? 'bound' : choice,
        ofStored(node.target.type.entity, node.member, ignored),
      ]);
    }
    if (node.kind === 'has' && stepsOf({ ...term, node: node.operand })?.join('.') === 'old') return 'bound';
    const steps = stepsOf(term);
    if (!steps || isWithinStored(node))
      return loosest(childrenOf(node).map((child) => ofTerm(path, { ...term, node: child })));
    const [first, second] = steps;
    if (first === undefined || first.startsWith(unknownMark)) return 'free';
    if (first === 'conversation') return 'bounded';
    if (first === 'old') return second === undefined ? 'free' : ofStored(entity.name, second);
    const fact = factNamed(path, first);
    if (fact) return ofFact(path, fact, second);
    const sibling = entity.fields.get(first);
    if (!sibling) return 'bound';
    return operation === 'create' ? ofField(path, sibling) : ofStored(entity.name, first);
  }

  const control = ofField(start, input);
  return control === 'quoted' ? widestControl([{ control, or: [...alternatives] }]) : { control };
}

/** Such as `customer.address.city`. */
function isWithinStored(node: Node): boolean {
  if (node.kind !== 'select' && node.kind !== 'index') return false;
  const isStored = node.kind === 'select' && node.target.type.kind === 'record' && node.member !== 'id';
  return isStored || isWithinStored(node.target);
}
