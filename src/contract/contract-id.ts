import canonicalize from 'canonicalize';
import { createHash } from 'node:crypto';
import type {
  ActionEffect,
  Assignment,
  Check,
  ConnectorOperation,
  Contract,
  Entity,
  Limit,
  NamedAction,
  Repetition,
  Role,
  Shape,
  Transitions,
} from './contract.js';
import { defaultCheckOperations } from './operations.js';

/** Hashes what callers can observe. A key added later must be left out when unused, so that ids last. */
export function contractId({
  claims,
  roles,
  entities,
  actions,
  limits,
  operations,
}: Omit<Contract, 'id' | 'files'>): string {
  const named = [...actions.values()].filter((action) => action.kind === 'named');
  const meaning = {
    claims: [...claims.values()].map((claim) => ({ ...claim, shape: meaningOfShape(claim.shape) })),
    roles: [...roles.values()].map(meaningOfRole),
    entities: [...entities.values()].map(meaningOfEntity),
    actions: named.length > 0 ? named.map(meaningOfAction) : undefined,
    limits: limits.length > 0 ? limits.map(meaningOfLimit) : undefined,
    operations: operations.size > 0 ? [...operations.values()].map(meaningOfOperation) : undefined,
  };
  return `sha256:${createHash('sha256')
    .update(canonicalize(meaning) ?? '')
    .digest('hex')}`;
}

function meaningOfRole(role: Role): object {
  const grants = [...role.grants].map(([name, grant]) => ({
    ...grant,
    name,
    when: grant.when?.canonical,
    fields: grant.fields && [...grant.fields],
  }));
  return { ...role, grants };
}

function meaningOfEntity({ name, description, agentWritable, fields, checks, draws }: Entity): object {
  return {
    name,
    description,
    agentWritable,
    fields: [...fields.values()].map((field) => ({
      ...field,
      shape: meaningOfShape(field.shape),
      bind: field.bind?.canonical,
      assert: field.assert?.canonical,
      transitions: field.transitions && meaningOfTransitions(field.transitions),
    })),
    checks: checks.map(meaningOfCheck),
    draws,
  };
}

function meaningOfTransitions({ initial, moves }: Transitions): object {
  return { initial, moves: moves.map((move) => ({ ...move, when: move.when?.canonical })) };
}

function meaningOfAction(action: NamedAction): object {
  const facts = action.facts.map(({ name, operation, args, scope }) => ({
    name,
    operation: operation.name,
    args: meaningOfAssignments(args),
    scope: scope?.canonical,
  }));
  const calls = action.calls.map((call) => ({
    operation: call.operation.name,
    args: meaningOfAssignments(call.args),
    ...meaningOfRepetition(call),
  }));
  return {
    ...action,
    facts: facts.length > 0 ? facts : undefined,
    calls: calls.length > 0 ? calls : undefined,
    input: meaningOfEntity(action.input),
    lets: [...action.lets].map(([name, { canonical }]) => [name, canonical]),
    checks: action.checks.map(meaningOfCheck),
    effects: action.effects.map(meaningOfEffect),
  };
}

function meaningOfEffect(effect: ActionEffect): object {
  return {
    ...effect,
    target: effect.target?.canonical,
    set: meaningOfAssignments(effect.set),
    ...meaningOfRepetition(effect),
  };
}

function meaningOfAssignments(assignments: ReadonlyMap<string, Assignment>): object {
  return [...assignments].map(([name, { value, ifPresent }]) => ({
    name,
    value: value.canonical,
    ifPresent,
  }));
}

function meaningOfRepetition({ when, forEach }: Repetition): object {
  return { when: when?.canonical, forEach: forEach && { ...forEach, list: forEach.list.canonical } };
}

function meaningOfOperation(operation: ConnectorOperation): object {
  const { connector, input, output, sources } = operation;
  return {
    ...operation,
    connector: { ...connector, headers: [...connector.headers] },
    input: meaningOfShape(input),
    output: meaningOfShape(output),
    sources: [...sources],
  };
}

function meaningOfCheck(check: Check): object {
  return {
    ...check,
    assert: check.assert.canonical,
    enforcement: check.enforcement.effect === 'deny' ? undefined : check.enforcement,
    on: check.on.join() === defaultCheckOperations.join() ? undefined : check.on,
  };
}

function meaningOfLimit(limit: Limit): object {
  const sources = limit.sources.map((source) => ({
    ...source,
    per: source.per.map(({ canonical }) => canonical),
  }));
  return { ...limit, sources };
}

function meaningOfShape(shape: Shape): object {
  if (shape.type === 'enum') return { ...shape, values: shape.values.toSorted() };
  if ('items' in shape) return { ...shape, items: meaningOfShape(shape.items) };
  if (shape.type !== 'object') return shape;
  const fields = [...shape.fields.values()].map((part) => ({ ...part, shape: meaningOfShape(part.shape) }));
  return { ...shape, fields };
}
