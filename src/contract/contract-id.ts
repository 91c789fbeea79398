import canonicalize from 'canonicalize';
import { createHash } from 'node:crypto';
import type { Check, Contract, Entity, Limit, Role, Shape } from './contract.js';
import { defaultCheckOperations } from './operations.js';

/** Hashes what callers can observe. A key added later must be left out when unused, so that ids last. */
export function contractId({
  claims,
  roles,
  entities,
  limits,
}: Pick<Contract, 'claims' | 'roles' | 'entities' | 'limits'>): string {
  const meaning = {
    claims: [...claims.values()].map((claim) => ({ ...claim, shape: meaningOfShape(claim.shape) })),
    roles: [...roles.values()].map(meaningOfRole),
    entities: [...entities.values()].map(meaningOfEntity),
    limits: limits.length > 0 ? limits.map(meaningOfLimit) : undefined,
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
    })),
    checks: checks.map(meaningOfCheck),
    draws,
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

function meaningOfShape(shape: Shape): Shape {
  return shape.type === 'enum' ? { ...shape, values: shape.values.toSorted() } : shape;
}
