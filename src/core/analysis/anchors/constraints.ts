import type { Expression } from '../../expression/expression.js';
import type { Entity, Field, Limit, LimitSource, NamedAction, Role } from '../../contract/contract.js';
import { appliesTo } from '../../contract/limit.js';
import type { Frame } from '../reach/flow-types.js';
import { flowOf, withVariable } from '../reach/flow.js';
import { actionFrame, entityFrame, picksBy } from '../reach/frames.js';
import { enforces, isMoveFor } from '../reach/gates.js';
import { asValue, eitherWay, inputsOf, relevant, type Source } from '../reach/sources.js';
import { isScoped } from '../reach/fetched.js';
import { Inliner } from '../reach/inline.js';
import { ignoredByAction, type Constraint } from './constraint.js';
import { effectConstraints } from './effect-constraints.js';
import { guardConstraints } from './guards.js';
import { ownFieldConstraints } from './own-fields.js';
import type { Reach } from '../reach/reach.js';
import type { WritePath } from '../reach/write-path.js';

/** A rule, before it is known which proposals meet it. */
type Rule = Omit<Constraint, 'actions'>;

/** The rules on every write and action that an agent can cause. */
export function constraintsOf(reach: Reach): Constraint[] {
  const { contract, roles: agents } = reach;
  const limits = contract.limits.filter(
    (limit) => enforces(limit) && agents.some((role) => appliesTo(limit, role)),
  );
  const named = new Map(reach.paths.flatMap((path) => (path.named ? [[path.named, path] as const] : [])));
  const unattended = reach.paths.filter(({ needsPerson }) => !needsPerson);
  return [
    ...[...contract.entities.values()].flatMap((entity) => {
      const paths = reach.pathsTo(entity.name);
      const actions = [...new Set(paths.map(({ action }) => action))];
      return onEntity(entity, paths, limits, agents).map((rule) => ({ ...rule, actions }));
    }),
    ...[...named].flatMap(([action, call]) =>
      onAction(reach, action, call, limits).map((rule) => ({ ...rule, actions: [action.name] })),
    ),
    ...unattended.flatMap((path) => ownFieldConstraints(reach, path)),
    ...unattended.flatMap((path) => (path.effect ? effectConstraints(reach, path, path.effect) : [])),
    ...unattended.flatMap((path) => guardConstraints(reach, path)),
  ];
}

function onAction(reach: Reach, action: NamedAction, call: WritePath, limits: readonly Limit[]): Rule[] {
  const { name, input, facts, checks } = action;
  const frame = actionFrame(action);
  const inliner = new Inliner(action);
  const inContext = (rule: Rule, expression: Expression | undefined): Rule => {
    if (!expression) return rule;
    const node = inliner.inRule(expression.node);
    return { ...rule, condition: rule.condition && { node }, ignores: ignoredByAction(reach, call, node) };
  };
  const frameFor = (field: Field): Frame =>
    withVariable(frame, 'value', frame.flowOf(field.name) ?? { sources: [] });
  return [
    ...[...input.fields.values()].flatMap((field) => [
      ...bindOf(input, field, frame).map((rule) => inContext(rule, field.bind)),
      ...assertOf(input, field, frameFor(field)).map((rule) => inContext(rule, field.assert)),
    ]),
    // With no `scope` that looks at the answer, the arguments alone keep the agent to its own.
    ...facts.flatMap((fact) =>
      [...(isScoped(fact) ? [] : fact.args.values())].map(({ value }) => ({
        title: `The fact \`${fact.name}\` of \`${name}\`, which no \`scope\` confines,`,
        source: value,
        reads: eitherWay(flowOf(value.node, frame).sources),
      })),
    ),
    ...checks
      .filter(enforces)
      .map((check) =>
        inContext(
          conditionOf(`The check \`${check.name}\` of \`${name}\``, check.assert, frame),
          check.assert,
        ),
      ),
    ...keysOf(limits, ({ subject }) => subject === name, frame),
    ...drawsOf(input),
  ];
}

function onEntity(
  entity: Entity,
  paths: readonly WritePath[],
  limits: readonly Limit[],
  agents: readonly Role[],
): Rule[] {
  const operations = new Set<string>(paths.map(({ operation }) => operation));
  const saves = operations.has('create') || operations.has('update');
  const frame = entityFrame(entity);
  const isMet = ({ subject, member }: LimitSource, { measure }: Limit): boolean =>
    subject === entity.name && (measure === 'sum' ? saves : operations.has(member));

  const rules = [
    ...entity.checks
      .filter((check) => enforces(check) && check.on.some((operation) => operations.has(operation)))
      .map(({ name, assert }) => conditionOf(`The check \`${name}\` of \`${entity.name}\``, assert, frame)),
    ...keysOf(limits, isMet, frame),
    ...paths.flatMap(({ action, grant }) =>
      grant.when ? [conditionOf(`The condition on \`${action}\``, grant.when, frame)] : [],
    ),
  ];
  if (!saves) {
    // A delete runs no binding and picks no reference, but its rules may read what a binding stored.
    const all = [...rules, ...bindsBehind(entity, rules)];
    return all.map((rule) => ({ ...rule, reads: rule.reads.filter(({ kind }) => kind !== 'pick') }));
  }
  const fields = [...entity.fields.values()];
  return [
    ...fields.flatMap((field) => [
      ...bindOf(entity, field, frame),
      ...assertOf(entity, field, entityFrame(entity, field)),
    ]),
    ...rules,
    ...drawsOf(entity),
    ...(operations.has('update') ? fields.flatMap((field) => movesOf(entity, field, agents)) : []),
  ];
}

function conditionOf(title: string, expression: Expression, frame: Frame): Rule {
  const { node } = expression;
  return { title, source: expression, condition: { node }, reads: relevant(flowOf(node, frame).sources) };
}

/** A binding that copies the id of a picked record relies on the pick as much as one that reads a field. */
function bindOf(entity: Entity, { name, bind }: Field, frame: Frame): Rule[] {
  if (!bind) return [];
  const reads = asValue(bind.node.type, flowOf(bind.node, frame).sources);
  return [{ title: `The \`bind\` on \`${entity.name}.${name}\``, source: bind, reads, isValue: true }];
}

function assertOf(entity: Entity, { name, assert }: Field, frame: Frame): Rule[] {
  return assert ? [conditionOf(`The \`assert\` on \`${entity.name}.${name}\``, assert, frame)] : [];
}

function keysOf(
  limits: readonly Limit[],
  isMet: (source: LimitSource, limit: Limit) => boolean,
  frame: Frame,
): Rule[] {
  return limits.flatMap((limit) =>
    limit.sources
      .filter((source) => isMet(source, limit))
      .flatMap(({ per }) =>
        per.map((key) => conditionOf(`The key of the limit \`${limit.name}\``, key, frame)),
      )
      .map((rule) => ({ ...rule, reads: eitherWay(rule.reads) })),
  );
}

/** A move is made on a stored record, so the record's other fields are anchors too. */
function movesOf(entity: Entity, field: Field, agents: readonly Role[]): Rule[] {
  return (field.transitions?.moves ?? []).flatMap((move) => {
    if (!move.when || !isMoveFor(move, agents)) return [];
    const rule = conditionOf(`A move of \`${entity.name}.${field.name}\``, move.when, entityFrame(entity));
    const stored = inputsOf(rule.reads)
      .filter(({ name, influence }) => name !== field.name && influence === 'free')
      .map(({ name, sense }): Source => ({
        kind: 'field',
        entity: entity.name,
        field: name,
        use: 'value',
        sense,
      }));
    return [{ ...rule, reads: [...rule.reads, ...stored] }];
  });
}

function bindsBehind(entity: Entity, rules: readonly Rule[]): Rule[] {
  const found = [...rules];
  const seen = new Set<Field>();
  for (const { reads } of found) {
    for (const field of inputsOf(reads).flatMap(({ name }) => entity.fields.get(name) ?? [])) {
      if (!seen.has(field)) found.push(...bindOf(entity, field, entityFrame(entity)));
      seen.add(field);
    }
  }
  return found.slice(rules.length);
}

function drawsOf(entity: Entity): Rule[] {
  const onRecords = entity.draws.filter(({ fact }) => !fact);
  return onRecords.map(({ field, reference, anchorEntity, anchorField }) => {
    const through = entity.fields.get(reference);
    return {
      title: `The \`draws_down\` on \`${entity.name}.${field}\``,
      source: entity.fields.get(field) ?? entity,
      reads: [
        { kind: 'field', entity: anchorEntity, field: anchorField, use: 'value', sense: 'rises' },
        ...(through ? picksBy(entity, through) : []),
      ],
    };
  });
}
