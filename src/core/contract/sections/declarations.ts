import type { Environment, SharedFunctions } from '../../expression/expression.js';
import { maxIdCharacters } from '../../expression/bounds.js';
import { booleanType, type Member, type Members, type Type } from '../../expression/type.js';
import type { ConnectorOperation } from '../contract.js';
import { typeOfShape } from '../shape-type.js';
import type { ActionOutline } from './action-outline.js';
import { isBound, type EntityOutline } from './entity-outline.js';
import { referrerMembers } from './referrers.js';
import type { SharedChecks } from './shared-checks.js';

const conversation = required({ kind: 'object', members: new Map([['tainted', required(booleanType)]]) });

/** Everything that a contract declares, and what each kind of expression sees of it. */
export class Declarations {
  readonly #members: ReadonlyMap<string, Members>;
  /** Of each entity and each action's input, without referrers. */
  readonly #fields: ReadonlyMap<EntityOutline, Members>;
  readonly #everywhere: Members;

  constructor(
    readonly entities: ReadonlyMap<string, EntityOutline>,
    readonly actions: ReadonlyMap<string, ActionOutline>,
    /** The input of each query. */
    readonly queries: ReadonlyMap<string, EntityOutline>,
    readonly checks: SharedChecks,
    actor: Type,
    private readonly functions: SharedFunctions,
  ) {
    this.#members = new Map(
      [...entities].map(([name, entity]) => [
        name,
        new Map([...membersOf(entity), ...referrerMembers(entity.referrers ?? [])]),
      ]),
    );
    const outlines = [...entities.values(), ...[...actions.values()].map(({ input }) => input)];
    this.#fields = new Map(outlines.map((outline) => [outline, membersOf(outline)]));
    this.#everywhere = new Map([
      ['actor', required(actor)],
      ['now', required({ kind: 'datetime' })],
    ]);
  }

  /** For a `bind` or a check, and with the type of `value`, for a field's `assert`, which sees its action's `let` values. */
  forRule(entity: EntityOutline & Pick<Environment, 'definitions'>, value?: Type): Environment {
    const fields = this.#fieldsOf(entity);
    const variables = new Map([...fields, ...factsOf(entity), ...this.#everywhere]);
    variables.set('conversation', conversation);
    if (!entity.isInput) variables.set('old', { type: { kind: 'object', members: fields }, optional: true });
    if (value) variables.set('value', required(value));
    return {
      variables,
      entities: this.#members,
      functions: this.functions,
      lookups: true,
      ...(value && { definitions: entity.definitions }),
      ...(!entity.isInput && { self: entity.name }),
    };
  }

  /** A fact's arguments see no bound input, which may read facts. Nor `now`, which would differ once the answer had been fetched. */
  forFactArguments(input: EntityOutline, fact: string): Environment {
    const facts = factsOf(input);
    const variables = new Map([
      ...[...this.#fieldsOf(input)].filter(([name]) => !isBound(input, name)),
      ...facts.slice(
        0,
        facts.findIndex(([name]) => name === fact),
      ),
      ...this.#everywhere,
    ]);
    variables.set('conversation', conversation).delete('now');
    return { variables, entities: this.#members, functions: this.functions, lookups: true };
  }

  /** The most that a shared function can see besides its parameters. */
  forFunction(): Environment {
    const variables = new Map(this.#everywhere).set('conversation', conversation);
    return { variables, entities: this.#members, functions: this.functions, lookups: true };
  }

  forFactScope({ output }: ConnectorOperation): Environment {
    const variables = new Map(this.#everywhere).set('record', required(typeOfShape(output)));
    return { variables, entities: this.#members, functions: this.functions };
  }

  forGrant(entity: EntityOutline): Environment {
    if (entity.isInput)
      return { variables: this.#everywhere, entities: this.#members, functions: this.functions };
    const members = new Map(this.#fieldsOf(entity));
    members.set('id', required({ kind: 'string', maxLength: maxIdCharacters }));
    const variables = new Map(this.#everywhere).set('record', required({ kind: 'object', members }));
    return { variables, entities: this.#members, functions: this.functions };
  }

  /** `now` is declared only so that a use of it is refused with a reason, and not as an unknown name. */
  forLimitKey(entity: EntityOutline): Environment {
    const { variables, ...rest } = this.forGrant(entity);
    const members = this.#fieldsOf(entity);
    const all = new Map([...members, ...variables]);
    if (entity.isInput) all.set('input', required({ kind: 'object', members }));
    return { ...rest, variables: all };
  }

  /** For a limit's message and approvers. They see what it counts only if that is one entity or action. */
  forLimit(subjects: readonly string[]): Environment {
    const [only = '', ...others] = new Set(subjects);
    const subject = others.length === 0 && (this.entities.get(only) ?? this.actions.get(only)?.input);
    return subject
      ? this.forLimitKey(subject)
      : { variables: this.#everywhere, entities: this.#members, functions: this.functions };
  }

  #fieldsOf(entity: EntityOutline): Members {
    return this.#fields.get(entity) ?? membersOf(entity);
  }
}

function membersOf({ fields }: EntityOutline): Members {
  return new Map(
    [...fields].map(([name, { field }]) => [
      name,
      { type: typeOfShape(field.shape), optional: field.optional },
    ]),
  );
}

function factsOf({ facts }: EntityOutline): [string, Member][] {
  return [...(facts ?? [])].map(([name, { operation }]) => [name, required(typeOfShape(operation.output))]);
}

function required(type: Type): Member {
  return { type, optional: false };
}
