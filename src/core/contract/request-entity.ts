import type { ConnectorOperation, Entity } from './contract.js';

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
