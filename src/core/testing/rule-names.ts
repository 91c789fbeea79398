import type { Contract, Entity } from '../contract/contract.js';
import type { FindingWithValue } from '../decision/decision.js';

type Fired = Pick<FindingWithValue, 'stage' | 'owner' | 'field' | 'rule'>;

const fieldRules = ['bind', 'assert', 'immutable_after_set', 'draws_down', 'transition'];

/** The one name of a rule. A check or a limit is the same rule whichever field its finding is about. */
export function fullNameOf({ stage, owner, field, rule }: Fired): string {
  const isOfField = stage === 'shape' || stage === 'param_binding' || fieldRules.includes(rule);
  return dotted(owner, isOfField ? field : null, rule);
}

/** Whether a test may call the rule by this name. */
export function isCalled({ owner, field, rule }: Fired, name: string): boolean {
  return [rule, dotted(field, rule), dotted(owner, rule), dotted(owner, field, rule)].includes(name);
}

/** The full name of every rule that the contract's author wrote, besides types and grants. */
export function rulesOf({ entities, actions, limits, roles }: Contract): string[] {
  // A bind fires when it drops a proposed value, and an effect cannot offer one.
  const isProposed = ({ name }: Entity): boolean =>
    [...roles.values()].some(({ grants }) => grants.has(`${name}.create`) || grants.has(`${name}.update`));
  const named = [...actions.values()].filter((action) => action.kind === 'named');
  return [
    ...[...entities.values()].flatMap((entity) => rulesOfEntity(entity, isProposed(entity))),
    ...named.flatMap(({ input, checks }) => rulesOfEntity({ ...input, checks }, true)),
    ...named.flatMap(({ name, facts }) => facts.map((fact) => dotted(name, fact.name, 'fact'))),
    ...limits.map(({ name }) => name),
  ];
}

function rulesOfEntity({ name: owner, fields, draws, checks }: Entity, isProposed: boolean): string[] {
  const ofFields = [...fields.values()].flatMap(({ name, bind, assert, immutableAfterSet, transitions }) => {
    const declared = {
      bind: isProposed && bind,
      assert,
      immutable_after_set: immutableAfterSet,
      draws_down: draws.some(({ field }) => field === name),
      transition: transitions,
    };
    return Object.entries(declared).flatMap(([rule, isDeclared]) =>
      isDeclared ? dotted(owner, name, rule) : [],
    );
  });
  return [...ofFields, ...checks.map(({ name }) => dotted(owner, name))];
}

function dotted(...parts: readonly (string | null | undefined)[]): string {
  return parts.filter(Boolean).join('.');
}
