import canonicalize from 'canonicalize';
import { createHash } from 'node:crypto';
import type { Contract, Entity, Role, Shape } from './contract.js';

/** Hashes what callers can observe. A key added later must be left out when unused, so that ids last. */
export function contractId({
  claims,
  roles,
  entities,
}: Pick<Contract, 'claims' | 'roles' | 'entities'>): string {
  const meaning = {
    claims: [...claims.values()].map((claim) => ({ ...claim, shape: meaningOfShape(claim.shape) })),
    roles: [...roles.values()].map(meaningOfRole),
    entities: [...entities.values()].map(meaningOfEntity),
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

function meaningOfEntity({ name, description, fields, checks, draws }: Entity): object {
  return {
    name,
    description,
    fields: [...fields.values()].map((field) => ({
      ...field,
      shape: meaningOfShape(field.shape),
      bind: field.bind?.canonical,
      assert: field.assert?.canonical,
    })),
    checks: checks.map((check) => ({ ...check, assert: check.assert.canonical })),
    draws,
  };
}

function meaningOfShape(shape: Shape): Shape {
  return shape.type === 'enum' ? { ...shape, values: shape.values.toSorted() } : shape;
}
