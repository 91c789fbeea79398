import type { Expression } from '../../expression/expression.js';
import type {
  Assignment,
  Check,
  Contract,
  Entity,
  Field,
  Grant,
  NamedAction,
  Operation,
} from '../../contract/contract.js';
import {
  chosenInfluence,
  narrowed,
  InfluenceReader,
  withInfluence,
  type Netting,
  type Influence,
  type Influences,
} from './netting.js';
import type { Report } from '../../contract/report.js';

/** Refuses a cap on a sum that an agent can meet with `[9000, -8900]`. */
export function checkSums(contract: Contract, report: Report): void {
  const found = new Map<Netting['node'], { expression: Expression; actions: Set<string> }>();
  const searched = new Set<string>();
  for (const role of contract.roles.values()) {
    if (role.kind !== 'agent') continue;
    for (const [name, grant] of role.grants) {
      const action = contract.actions.get(name);
      // A named action is the same for every role, and a write is for each condition and list of fields.
      const isSame = action?.kind === 'named' || (!grant.when && !grant.fields);
      if (!action || (isSame && searched.has(name))) continue;
      if (isSame) searched.add(name);
      const search = new Search(contract);
      if (action.kind === 'named') search.inAction(action);
      else search.inGrantedWrite(action.entity, action.operation, grant);
      for (const { node, expression } of search.found)
        found.set(node, { expression, actions: (found.get(node)?.actions ?? new Set<string>()).add(name) });
    }
  }
  for (const [{ span }, { expression, actions }] of found) {
    report.add(report.placeOfSpan(expression, span), {
      code: 'negative_in_sum',
      message: 'A rule bounds this sum, but an agent can cancel a large number in it with a negative one.',
      hint: 'Give the numbers `min: 0`, or count only the positive ones, as in `sum(lines.map(l, max(l, 0)))`.',
      concerns: { actions: [...actions], agentsOnly: true },
    });
  }
}

/** Goes through the rules that one action of an agent meets. */
class Search {
  readonly found: Netting[] = [];

  constructor(private readonly contract: Contract) {}

  inGrantedWrite(entity: Entity, operation: Operation, { when, fields }: Grant): void {
    if (operation === 'delete') return;
    const influences = this.#inWrite(entity, enforced(entity.checks, operation), (field, free) =>
      fields?.has(field.name) === false ? {} : free,
    );
    this.#inRule(when, withInfluence(influences, 'record', { member: influences }), true);
  }

  inAction({ input, lets, checks, effects, calls }: NamedAction): void {
    const influences = this.#inWrite(input, enforced(checks), (_, free) => free, lets);
    const inLoop = ({ forEach, when }: NamedAction['calls' | 'effects'][number]): Influences => {
      const inner = forEach
        ? withInfluence(influences, forEach.as, this.#influenceOf(forEach.list, influences))
        : influences;
      this.#inRule(when, inner, undefined, lets);
      return inner;
    };
    const assigned = (
      assignments: ReadonlyMap<string, Assignment>,
      inner: Influences,
    ): Map<string, Influence> => {
      for (const { value } of assignments.values()) this.#inRule(value, inner, undefined, lets);
      return new Map([...assignments].map(([name, { value }]) => [name, this.#influenceOf(value, inner)]));
    };
    for (const call of calls) assigned(call.args, inLoop(call));
    for (const effect of effects) {
      const set = assigned(effect.set, inLoop(effect));
      const entity = this.contract.entities.get(effect.entity);
      if (!entity || ![...set.values()].some(({ chosen }) => chosen)) continue;
      this.#inWrite(entity, enforced(entity.checks, effect.operation), ({ name }, free) =>
        narrowed(set.get(name) ?? {}, free),
      );
    }
  }

  /** `given` says what an unbound field holds, from what it could hold if the agent chose it freely. */
  #inWrite(
    subject: Entity,
    checks: readonly Check[],
    given: (field: Field, free: Influence) => Influence,
    lets?: NamedAction['lets'],
  ): Influences {
    const fields = [...subject.fields.values()];
    const influencesWith = (guarded: ReadonlySet<string>): Influences => {
      const known = new Map<string, Influence>();
      const influences: Influences = (name) => {
        const [field, definition] = [subject.fields.get(name), lets?.get(name)];
        let influence = known.get(name);
        if (!influence && definition) influence = this.#influenceOf(definition, influences);
        if (!influence && field) {
          const free = chosenInfluence(field.shape, name, guarded);
          influence = field.bind
            ? narrowed(this.#influenceOf(field.bind, influences), free)
            : given(field, free);
        }
        known.set(name, (influence ??= {}));
        return influence;
      };
      return influences;
    };
    const rulesWith = (influences: Influences, some: readonly Check[]): [Expression, Influences][] => [
      ...some.map(({ assert }): [Expression, Influences] => [assert, influences]),
      ...fields.flatMap(({ name, assert }): [Expression, Influences][] =>
        assert ? [[assert, withInfluence(influences, 'value', influences(name))]] : [],
      ),
    ];
    const guarded = rulesWith(influencesWith(new Set()), checks).flatMap(([rule, influences]) =>
      new InfluenceReader(this.contract, rule).guardedBy(rule.node, influences),
    );
    const drawn = subject.draws.map(({ field }) => field);
    const influences = influencesWith(new Set([...guarded, ...drawn]));

    for (const [rule, inner] of rulesWith(influences, checks)) this.#inRule(rule, inner, true, lets);
    for (const { name, shape, bind, transitions } of fields) {
      this.#inRule(bind, influences, undefined);
      for (const { when } of transitions?.moves ?? []) this.#inRule(when, influences, true);
      const { lowered, raised } = influences(name);
      if (
        lowered &&
        (('max' in shape && shape.max) || drawn.includes(name) || this.#isLimited(subject, name))
      )
        this.found.push(lowered);
      if (raised && 'min' in shape && shape.min) this.found.push(raised);
    }
    return influences;
  }

  #inRule(
    rule: Expression | undefined,
    influences: Influences,
    wanted: boolean | undefined,
    lets?: NamedAction['lets'],
  ): void {
    const seen = new Set<string>();
    const inExpression = (expression: Expression, outcome: boolean | undefined): Netting[] =>
      new InfluenceReader(this.contract, expression).defeating(
        expression.node,
        influences,
        outcome,
        (name, ofLet) => {
          const [definition, key] = [lets?.get(name), `${name} ${String(ofLet)}`];
          if (!definition || seen.has(key)) return [];
          seen.add(key);
          return inExpression(definition, ofLet);
        },
      );
    if (rule) this.found.push(...inExpression(rule, wanted));
  }

  #influenceOf(expression: Expression, influences: Influences): Influence {
    return new InfluenceReader(this.contract, expression).influenceOf(expression.node, influences);
  }

  #isLimited({ name }: Entity, field: string): boolean {
    return this.contract.limits.some(
      ({ enforcement, sources }) =>
        enforcement.effect !== 'observe' &&
        sources.some(({ subject, member }) => subject === name && member === field),
    );
  }
}

function enforced(checks: readonly Check[], operation?: Operation): Check[] {
  return checks.filter(
    ({ enforcement, on }) => enforcement.effect !== 'observe' && (!operation || on.includes(operation)),
  );
}
