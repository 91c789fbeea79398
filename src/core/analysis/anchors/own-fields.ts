import { canonicalText } from '../../expression/canonical.js';
import { booleanType } from '../../expression/type.js';
import type { Node } from '../../expression/node.js';
import { childrenOf, freeVariables } from '../../expression/walk.js';
import type { Field } from '../../contract/contract.js';
import { factsOf, operands, stepsOf, type Term } from '../reach/conditions.js';
import { flowOf } from '../reach/flow.js';
import { entityFrame } from '../reach/frames.js';
import { enforces } from '../reach/gates.js';
import type { Reach } from '../reach/reach.js';
import { asValue, inputsOf, inSense, type InputSource, type Source } from '../reach/sources.js';
import { onPath } from '../reach/states.js';
import { supposing } from '../reach/supposing.js';
import { tightens } from '../reach/gains.js';
import { bodyForEveryItem, everyItem } from '../reach/inline.js';
import { sidesOf } from '../reach/linear.js';
import type { WritePath } from '../reach/write-path.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { keepsOut, type Constraint } from './constraint.js';

/** A rule of an entity. Its own fields are the proposal's on one path, and were stored earlier on another. */
interface OwnRule extends Term {
  readonly title: string;
  /** As in `Constraint`. */
  readonly source: object;
  /** Every stored record meets it. */
  readonly isInvariant?: boolean;
}

/** What a rule reads of one of the record's own fields. */
type Operand = InputSource & { readonly field: Field };

/** What the rules on an update or a delete rely on in the very record that it writes. */
export function ownFieldConstraints(reach: Reach, path: WritePath): Constraint[] {
  if (path.operation === 'create') return [];
  const rules = rulesOn(path).flatMap((rule) =>
    operands(unchanged(path, { ...rule, node: onPath(rule.node, path) }), '&&').map((node) =>
      constraintOf(reach, path, rule, node),
    ),
  );
  return [...rules, ...typeBounds(reach, path)];
}

function rulesOn({ entity, operation, grant, action, writes }: WritePath): OwnRule[] {
  const checks = entity.checks
    .filter((check) => enforces(check) && check.on.includes(operation))
    .map(({ name, assert, on, enforcement }) => ({
      title: `The check \`${name}\` of \`${entity.name}\``,
      source: assert,
      node: assert.node,
      isInvariant:
        enforcement.effect === 'deny' &&
        on.includes('create') &&
        operation === 'update' &&
        [...assert.variables].every((variable) => entity.fields.has(variable)),
    }));
  const asserts = [...entity.fields.values()].flatMap(({ name, assert }) =>
    assert && [name, ...assert.variables].some((variable) => writes.has(variable))
      ? [
          {
            title: `The \`assert\` on \`${entity.name}.${name}\``,
            source: assert,
            node: assert.node,
            owner: name,
          },
        ]
      : [],
  );
  const condition = grant.when && {
    title: `The condition on \`${action}\``,
    source: grant.when,
    node: grant.when.node,
  };
  return [...checks, ...asserts, ...(condition ? [{ ...condition, inGrant: true }] : [])];
}

function constraintOf(reach: Reach, path: WritePath, rule: OwnRule, node: Node): Constraint {
  const { entity, operation, writes } = path;
  const term = { ...rule, node };
  const read = operandsOf(path, term);
  const all = read.filter((operand) => operand.influence === 'free' && !isDerived(path, operand));
  const runs = ({ field }: Operand): boolean => !field.bind && reach.runs(path, field.name);
  const given = all.filter(({ name, old }) => !old && writes.has(name));
  const amounts = given.filter((each) => isAmount(each) && (runs(each) || each.sense !== 'rises'));
  const isOwn = ({ name }: Operand): boolean => reach.authors(entity.name, name);

  /** The rule limits an amount, so whatever else it reads is a cap, unless it is only another part of the amount. */
  const caps = (operand: Operand): boolean => {
    if (given.includes(operand)) {
      if (runs(operand)) return !isOwn(operand);
      const { shape } = operand.field;
      const decides = isNumberShape(shape) || shape.type === 'boolean' || shape.type === 'enum';
      return decides && operand.sense !== 'presence' && !amounts.includes(operand) && !isOwn(operand);
    }
    if (amounts.some(runs) || !isAmount(operand) || operand.sense === 'rises') return true;
    // It is on the amount's side of the rule, like `price` in `price * count <= 1000`.
    return !isOwn(operand) && [operand, ...amounts].some(({ sense }) => sense !== 'falls');
  };
  /** The rule only says what the field may hold: a number's most, or the form of a text. */
  const isFormat = ({ sense, field }: Operand): boolean =>
    (sense === 'falls' && isNumberShape(field.shape)) ||
    (field.shape.type === 'string' && freeVariables(node).size === 1);
  /** The rule limits no amount. Fields that the agent gives together only have to agree. */
  const guards = (operand: Operand): boolean => {
    if (operand.old || rule.inGrant || operation === 'delete') return true;
    if (given.includes(operand) || isOwn(operand)) return false;
    if (given.length === 0) return !rule.isInvariant && !isFormat(operand);
    return !reach.unattended(entity.name).some((other) => all.every(({ name }) => other.writes.has(name)));
  };
  const isStep = ({ name, sense, old }: Operand): boolean =>
    all.some(
      (other) =>
        other.name === name && other.old !== old && [sense, other.sense].sort().join() === 'falls,rises',
    ) && !isScaled(term, `old.${name}`);
  const bounds = boundsIn(term, true, (name) => given.some((operand) => operand.name === name));
  const anchors = all.filter((operand) => {
    if (given.includes(operand) && bounds.includes(operand.name) && !isOwn(operand) && !runs(operand))
      return true;
    if (!writes.has(operand.name) && isStep(operand)) return false;
    // Beside the new value, the old one bounds a step, which is as long wherever it starts unless it is scaled.
    if (operand.old && read.some(({ name, old }) => name === operand.name && !old && writes.has(name)))
      return !reach.runs(path, operand.name) && isScaled(term, `old.${operand.name}`);
    return amounts.length > 0
      ? caps(operand) || (!!rule.inGrant && amounts.includes(operand))
      : guards(operand);
  });

  // The cap lies in another record, and a stored reference or key says which.
  const pointers = read.filter(
    (operand) =>
      amounts.length > 0 &&
      operand.influence !== 'free' &&
      (operand.old ?? !writes.has(operand.name)) &&
      !isOwn(operand),
  );

  const readsOnlyStored = !!rule.inGrant || all.every(({ old }) => old);
  return {
    title: rule.title,
    source: rule.source,
    actions: [path.action],
    condition: { ...term, isOwn: true },
    reads: [...anchors, ...pointers].map((operand) => storedField(path, operand)),
    ignores(write, field) {
      const isCap = [...anchors, ...pointers].some(
        (each) => each.field === field && amounts.length > 0 && !amounts.includes(each),
      );
      // A new record brings a new cap, but changes nothing about a record that is already there.
      if (write.operation === 'create' && !isCap && !reach.mayReplace(entity.name)) return true;
      if (!isCap && readsOnlyStored && needs(write, term)) return true;
      const isStored = (part: Term): boolean => {
        const name = stepsOf(part)?.join('.');
        return name === `old.${field.name}` || (name === field.name && (!!rule.inGrant || !writes.has(name)));
      };
      return keepsOut(reach, write, field, term, isStored);
    },
  };
}

/**
 * The given fields that hold a bound on another given value: `allowed` in `to in allowed`, `until` in
 * `ends <= until`, `budget` in `budget.spent <= budget.cap`. Whoever gives both sides meets any such rule.
 */
function boundsIn(term: Term, truth: boolean, isGiven: (field: string) => boolean): string[] {
  const { node } = term;
  const within = (part: Node, wanted = truth): string[] => boundsIn({ ...term, node: part }, wanted, isGiven);
  if (node.kind === 'comprehension') return within(bodyForEveryItem(node));
  if (node.kind !== 'call') return [];
  if (node.name === '!') return node.args.flatMap((part) => within(part, !truth));
  if (node.args.some(({ type }) => type.kind === 'boolean')) return node.args.flatMap((part) => within(part));

  const givenIn = (part: Node): string[][] => {
    const steps = stepsOf({ ...term, node: part });
    return steps ? [steps].filter(([field = '']) => isGiven(field)) : childrenOf(part).flatMap(givenIn);
  };
  const ordered = truth ? sidesOf(node) : sidesOf(node).toReversed();
  let [bounded, bound] = ordered.length > 0 ? ordered : node.args;
  if (!bounded || !bound) return [];
  if (node.name === '==' || node.name === '!=') {
    // Values that must differ allow nothing, and a total that must add up is no bound.
    const isList = givenIn(bounded)
      .concat(givenIn(bound))
      .some((steps) => steps.includes(everyItem));
    const isPlain = node.args.every((side) => stepsOf({ ...term, node: side }));
    if (!isPlain || (!isList && (node.name === '==') !== truth)) return [];
    if (givenIn(bounded).some((steps) => steps.includes(everyItem))) [bounded, bound] = [bound, bounded];
  } else if (node.name.startsWith('contains')) [bounded, bound] = [bound, bounded];
  const others = givenIn(bounded).map((steps) => steps.join());
  return givenIn(bound).flatMap((steps) =>
    others.some((other) => other !== steps.join()) ? steps.slice(0, 1) : [],
  );
}

/** The record's own fields that a rule reads, and those behind each bound field that the write derives again. */
function operandsOf(path: WritePath, { node, owner = '' }: Term): Operand[] {
  const { entity } = path;
  const found = new Map<string, Operand>();
  const add = (sources: readonly Source[]): void => {
    for (const source of inputsOf(sources)) {
      const field = entity.fields.get(source.name);
      if (field) found.set(JSON.stringify(source), { ...source, field });
    }
  };
  add(flowOf(node, entityFrame(entity, entity.fields.get(owner))).sources);
  for (const operand of found.values()) {
    const bind = isDerived(path, operand) ? operand.field.bind?.node : undefined;
    if (bind) add(inSense(operand.sense, asValue(bind.type, flowOf(bind, entityFrame(entity)).sources)));
  }
  return [...found.values()];
}

/** The rule with each comparison settled that is between a field which the write leaves alone and its old value. */
function unchanged({ entity, writes }: WritePath, rule: Term): Node {
  return supposing(rule.node, (part) => {
    if (part.kind !== 'call' || !['==', '<=', '>=', '!=', '<', '>'].includes(part.name)) return undefined;
    const sides = part.args.map((node) => stepsOf({ ...rule, node })?.join('.'));
    const name = sides.find((side) => side !== undefined && entity.fields.has(side));
    if (name === undefined || writes.has(name) || !sides.includes(`old.${name}`)) return undefined;
    return ['==', '<=', '>='].includes(part.name);
  });
}

function isDerived({ writes }: WritePath, { field, old }: Operand): boolean {
  return field.bind !== undefined && !old && writes.has(field.name);
}

/**
 * A `min` or `max` is a rule too, where an action moves the field towards it. On the very field that the
 * action moves, it limits something only if the action has another effect in return.
 */
function typeBounds(reach: Reach, path: WritePath): Constraint[] {
  const { entity, effect, writes } = path;
  if (!effect) return [];
  const doesMore = effect.action.effects.length + effect.action.calls.length > 1;
  // A field that is moved both ways, as by an adjustment, is not used up. One that a bound field is kept from is.
  const isUsedUp = ({ name, sense }: Operand, isOperand: boolean): boolean =>
    isOperand
      ? reach.runs(path, name) && !tightens(reach, path, name, sense === 'rises' ? 'falls' : 'rises')
      : tightens(reach, path, name, sense);
  return [...entity.fields.values()].flatMap((field) => {
    const { name, shape, bind } = field;
    if (!isNumberShape(shape) || !writes.has(name) || !(bind ?? doesMore)) return [];
    return (['min', 'max'] as const).flatMap((key) => {
      const end = shape[key];
      if (end === undefined) return [];
      const node = comparison(name, key === 'min' ? '>=' : '<=', end);
      const title = `The \`${key}\` of \`${entity.name}.${name}\`, which limits \`${path.action}\`,`;
      const constraint = constraintOf(reach, path, { title, source: field, node }, node);
      return operandsOf(path, { node }).some((operand) => isUsedUp(operand, !!bind))
        ? [{ ...constraint, byType: true as const }]
        : [];
    });
  });
}

function comparison(field: string, operator: string, value: string): Node {
  const number = { type: { kind: 'decimal' }, span: { start: 0, end: 0 } } as const;
  const args: Node[] = [
    { ...number, kind: 'variable', name: field },
    { ...number, kind: 'literal', value },
  ];
  return { ...number, kind: 'call', name: operator, args, type: booleanType };
}

function storedField({ entity }: WritePath, { name, influence, sense }: Operand): Source {
  return {
    kind: 'field',
    entity: entity.name,
    field: name,
    use: influence === 'free' ? 'value' : 'path',
    sense,
  };
}

function isAmount({ field: { shape }, sense }: Operand): boolean {
  return sense !== 'presence' && (isNumberShape(shape) || 'items' in shape);
}

/** Whether the write is itself only made while the condition holds, so that it is no way to make it hold. */
function needs(write: WritePath, condition: Term): boolean {
  const text = canonicalText(condition.node);
  return factsOf(write, '', '')
    .filter(({ inGrant }) => inGrant === condition.inGrant)
    .flatMap(({ node }) => operands(onPath(node, write), '&&'))
    .some((node) => canonicalText(node) === text);
}

/** Whether the named value is multiplied or divided anywhere. */
function isScaled(term: Term, name: string): boolean {
  const holds = (node: Node): boolean =>
    stepsOf({ ...term, node })?.join('.') === name || childrenOf(node).some(holds);
  const scales = (node: Node): boolean =>
    node.kind === 'call' && ['*', '/'].includes(node.name) ? holds(node) : childrenOf(node).some(scales);
  return scales(term.node);
}
