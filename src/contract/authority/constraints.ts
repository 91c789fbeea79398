import type { Expression } from '../../expression/expression.js';
import type { Entity, Field, Limit } from '../contract.js';
import { enforces } from './gates.js';
import { readsOf, type RecordRead } from './reads.js';
import type { WritePath } from './write-paths.js';

/** A rule that holds an agent back, and the stored data that it relies on. */
export interface Constraint {
  /** Such as "The check `payment.small`". */
  readonly title: string;
  /** Its key in `Report.places`. */
  readonly source: object;
  readonly reads: readonly RecordRead[];
  /** The entities among whose readable records the agent picks what the rule reads. */
  readonly chooses: readonly string[];
}

interface Written {
  readonly title: string;
  readonly expression: Expression;
  /** The field that `value` stands for. */
  readonly field?: Field;
}

/** What constrains these paths, which all write `entity`. `limits` are those on it that an agent can meet. */
export function constraintsOn(
  entity: Entity,
  paths: readonly WritePath[],
  limits: readonly Limit[],
): Constraint[] {
  const operations = new Set<string>(paths.map(({ operation }) => operation));
  const saves = operations.has('create') || operations.has('update');

  const rules: Written[] = [
    ...entity.checks
      .filter((check) => enforces(check) && check.on.some((operation) => operations.has(operation)))
      .map(({ name, assert }) => ({
        title: `The check \`${name}\` of \`${entity.name}\``,
        expression: assert,
      })),
    ...limits
      .filter(enforces)
      .flatMap(({ name, measure, sources }) =>
        sources
          .filter(
            ({ subject, member }) =>
              subject === entity.name && (measure === 'sum' ? saves : operations.has(member)),
          )
          .flatMap(({ per }) =>
            per.map((expression) => ({ title: `The key of the limit \`${name}\``, expression })),
          ),
      ),
    ...paths.flatMap(({ action, grant }) =>
      grant.when ? [{ title: `The condition on \`${action}\``, expression: grant.when }] : [],
    ),
  ];
  if (!saves) {
    // A delete runs no binding and picks no reference, but its rules may read what a binding stored.
    const all = [...rules, ...bindsBehind(entity, rules)];
    return all.map((rule) => ({ ...constraintOf(entity, rule), chooses: [] }));
  }
  const bindings = [...entity.fields.values()].flatMap((field) => bindingsOf(entity, field));
  return [...[...bindings, ...rules].map((rule) => constraintOf(entity, rule)), ...drawsOf(entity)];
}

function bindingsOf(entity: Entity, field: Field): Written[] {
  return (['bind', 'assert'] as const).flatMap((form) => {
    const expression = field[form];
    return expression
      ? [{ title: `The \`${form}\` on \`${entity.name}.${field.name}\``, expression, field }]
      : [];
  });
}

function bindsBehind(entity: Entity, rules: readonly Written[]): Written[] {
  const found = [...rules];
  const seen = new Set<Field>();
  for (const { expression } of found) {
    const { own, old } = readsOf(expression.node, entity.fields);
    for (const field of [...own, ...old].flatMap((name) => entity.fields.get(name) ?? [])) {
      if (seen.has(field)) continue;
      seen.add(field);
      found.push(...bindingsOf(entity, field).filter((rule) => rule.expression === field.bind));
    }
  }
  return found.slice(rules.length);
}

function constraintOf(entity: Entity, { title, expression, field }: Written): Constraint {
  const { others, own, old } = readsOf(expression.node, entity.fields);
  const named = [...own, ...old].map((name) => (name === 'value' ? field : entity.fields.get(name)));
  const read = new Set(others.map((other) => other.entity));
  // A binding that copies the id of a chosen record relies on the choice as much as one that reads a field.
  const chooses = chosenThrough(entity, named).filter((name) => read.has(name) || expression === field?.bind);
  return { title, source: expression, reads: others, chooses };
}

function drawsOf(entity: Entity): Constraint[] {
  return entity.draws.map(({ field, reference, anchorEntity, anchorField }) => ({
    title: `The \`draws_down\` on \`${entity.name}.${field}\``,
    source: entity.fields.get(field) ?? entity,
    reads: [{ entity: anchorEntity, field: anchorField }],
    chooses: chosenThrough(entity, [entity.fields.get(reference)]),
  }));
}

/** A reference that is bound with no sibling's help is the server's choice, and no read scope applies. */
function chosenThrough({ fields }: Entity, references: readonly (Field | undefined)[]): string[] {
  return references.flatMap((field) => {
    if (field?.shape.type !== 'reference') return [];
    const chosen = !field.bind || [...field.bind.variables].some((name) => fields.has(name));
    return chosen ? [field.shape.entity] : [];
  });
}
