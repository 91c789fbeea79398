import {
  operations,
  type Action,
  type ConnectorOperation,
  type Draw,
  type Entity,
  type NamedAction,
  type Role,
} from './contract.js';
import { compareText } from './diagnostic.js';
import { matchedFields } from './read-condition.js';
import { referredEntities } from './references.js';
import type { UnlinkedEntity } from './sections/entity-rules.js';
import { indexedSteps, type Query } from './query.js';

/** Tells each entity what draws on it, what refers to it, and which fields its readers match. */
export function linkEntities(
  entities: readonly UnlinkedEntity[],
  actions: readonly NamedAction[],
  queries: readonly Query[],
  roles: ReadonlyMap<string, Role>,
): Map<string, Entity> {
  const drawnBy = new Map<string, Draw[]>();
  const referredBy = new Map<string, Entity['referredBy'][number][]>();
  for (const entity of entities) {
    for (const draw of entity.draws) append(drawnBy, draw.anchorEntity, draw);
    for (const { name, shape } of entity.fields.values()) {
      for (const target of referredEntities(shape))
        append(referredBy, target, { entity: entity.name, field: name });
    }
  }
  for (const draw of actions.flatMap(({ input }) => input.draws))
    if (!draw.fact) append(drawnBy, draw.anchorEntity, draw);

  const matchedByGrant = new Map<string, string[]>();
  for (const role of roles.values()) {
    for (const [name, { when }] of role.grants) {
      if (when && name.endsWith('.read'))
        for (const field of matchedFields(when)) append(matchedByGrant, name, field);
    }
  }

  const sought = queries.flatMap(indexedSteps);
  return new Map(
    entities.map((entity) => {
      const { name, fields } = entity;
      const matched = new Set(matchedByGrant.get(`${name}.read`));
      const indexedFields = [...fields.values()].flatMap((field): Entity['indexedFields'] => {
        const steps = sought.filter((step) => step.entity === name && step.field.name === field.name);
        if (steps.some(({ sorted }) => sorted)) return [{ ...field, sorted: true }];
        return referredEntities(field.shape).length > 0 || matched.has(field.name) || steps.length > 0
          ? [field]
          : [];
      });
      return [
        name,
        {
          ...entity,
          drawnBy: drawnBy.get(name) ?? [],
          referredBy: referredBy.get(name) ?? [],
          indexedFields,
        },
      ];
    }),
  );
}

export function actionsOf(
  entities: ReadonlyMap<string, Entity>,
  named: readonly NamedAction[],
): Map<string, Action> {
  const writes = [...entities.values()].flatMap((entity) =>
    operations.map(
      (operation) => ({ kind: 'record', name: `${entity.name}.${operation}`, operation, entity }) as const,
    ),
  );
  const actions = [...writes, ...named];
  return new Map(actions.sort((a, b) => compareText(a.name, b.name)).map((action) => [action.name, action]));
}

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

const entities = new WeakMap<ConnectorOperation, Entity>();

/** An operation's input as an entity with no rules, so that a call can be treated like a create. */
export function requestEntity(operation: ConnectorOperation): Entity {
  const entity = entities.get(operation) ?? {
    name: operation.name,
    fields: new Map(
      [...operation.input.fields].map(([name, part]) => [name, { ...part, immutableAfterSet: false }]),
    ),
    boundFields: [],
    checks: [],
    draws: [],
    drawnBy: [],
    referredBy: [],
    indexedFields: [],
  };
  entities.set(operation, entity);
  return entity;
}
