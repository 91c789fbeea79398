import { childrenOf } from '../../expression/walk.js';
import type { Field } from '../contract.js';
import { isNumberShape } from '../sections/shape.js';
import { isBounded, unbounded, zero } from './bound.js';
import { boundFrom, factsOf, stepsOf, type Term } from './facts.js';
import { perCall } from './per-call.js';
import type { AgentWrites, WritePath } from './write-path.js';

/** From the least say that an agent has in a value to the most. */
export const controls = ['bound', 'anchored', 'bounded', 'free'] as const;
export type Control = (typeof controls)[number];

/** Past this many visits, a value counts as free. */
const maxFieldVisits = 256;

export function loosest(found: readonly Control[]): Control {
  return controls.findLast((control) => found.includes(control)) ?? 'bound';
}

export function controlOf(writes: AgentWrites, start: WritePath, input: Field): Control {
  const open = new Set<string>();
  let visits = 0;

  function ofField(path: WritePath, field: Field): Control {
    const key = `${path.role.name} ${path.action} ${field.name}`;
    if (open.has(key) || ++visits > maxFieldVisits) return 'free';
    open.add(key);
    const control = field.bind ? ofDerived(path, field, { node: field.bind.node }) : ofChosen(path, field);
    open.delete(key);
    return control;
  }

  function ofDerived(path: WritePath, field: Field, bind: Term): Control {
    if (path.operation === 'update' && !path.writes.has(field.name)) return 'bound';
    const source = ofTerm(path, bind);
    if (source === 'bound') return source;
    const chosen = ofChosen(path, field);
    return chosen === 'free' && !isNumberShape(field.shape) ? source : chosen;
  }

  function ofChosen(path: WritePath, field: Field): Control {
    const { name, shape } = field;
    if (shape.type === 'reference') return 'anchored';
    if (shape.type === 'enum' || shape.type === 'boolean') return 'bounded';
    if (isNumberShape(shape) && isBounded(perCall(writes, path, field))) return 'bounded';
    const pins = factsOf(path, name, name).map((fact) =>
      boundFrom(fact, path, name, (relation, other) => {
        if (relation === '<=' && !isNumberShape(shape)) return unbounded;
        return ofTerm(path, other) === 'free' || (relation === '<=' && other.node.kind !== 'literal')
          ? unbounded
          : zero;
      }),
    );
    const hasMax = isNumberShape(shape) && shape.max !== undefined;
    return hasMax || pins.some(isBounded) ? 'bounded' : 'free';
  }

  function ofStored(entity: string, name: string): Control {
    const field = writes.field(entity, name);
    if (!field) return 'bound';
    if (writes.whyWritable(entity, name) !== undefined) return 'free';
    return loosest(writes.writing(entity, name).map((path) => ofField(path, field)));
  }

  function ofTerm(path: WritePath, term: Term): Control {
    const { node } = term;
    const { entity, operation } = path;
    if (node.kind === 'select' && node.target.type.kind === 'record' && node.member !== 'id') {
      // Choosing among the records in scope gives no say in what they hold.
      const choice = ofTerm(path, { ...term, node: node.target });
      return loosest([
        choice === 'anchored' ? 'bound' : choice,
        ofStored(node.target.type.entity, node.member),
      ]);
    }
    if (node.kind === 'has' && stepsOf({ ...term, node: node.operand })?.join('.') === 'old') return 'bound';
    const steps = stepsOf(term);
    if (!steps) return loosest(childrenOf(node).map((child) => ofTerm(path, { ...term, node: child })));
    const [first, second] = steps;
    if (first === undefined) return 'free';
    if (first === 'old') return second === undefined ? 'free' : ofStored(entity.name, second);
    const sibling = entity.fields.get(first);
    if (!sibling) return 'bound';
    return operation === 'create' ? ofField(path, sibling) : ofStored(entity.name, first);
  }

  return ofField(start, input);
}
