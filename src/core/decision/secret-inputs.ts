import type { Action, Contract } from '../contract/contract.js';

/** The inputs that are sensitive, or that an effect copies to a sensitive field. */
export function secretInputs({ entities }: Contract, action: Action): string[] {
  const { fields } = action.kind === 'named' ? action.input : action.entity;
  const copied = (action.kind === 'named' ? action.effects : []).flatMap(({ entity, set }) =>
    [...set].flatMap(([name, { value }]) =>
      value.node.kind === 'variable' && entities.get(entity)?.fields.get(name)?.sensitive
        ? value.node.name
        : [],
    ),
  );
  return [...fields.values()]
    .filter(({ name, sensitive }) => sensitive ?? copied.includes(name))
    .map(({ name }) => name);
}
