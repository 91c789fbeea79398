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
  chosenTerm,
  narrowed,
  TermReader,
  withTerm,
  type Netting,
  type Term,
  type Terms,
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
    const terms = this.#inWrite(entity, enforced(entity.checks, operation), (field, free) =>
      fields?.has(field.name) === false ? {} : free,
    );
    this.#inRule(when, withTerm(terms, 'record', { member: terms }), true);
  }

  inAction({ input, lets, checks, effects, calls }: NamedAction): void {
    const terms = this.#inWrite(input, enforced(checks), (_, free) => free, lets);
    const inLoop = ({ forEach, when }: NamedAction['calls' | 'effects'][number]): Terms => {
      const inner = forEach ? withTerm(terms, forEach.as, this.#termOf(forEach.list, terms)) : terms;
      this.#inRule(when, inner, undefined, lets);
      return inner;
    };
    const assigned = (assignments: ReadonlyMap<string, Assignment>, inner: Terms): Map<string, Term> => {
      for (const { value } of assignments.values()) this.#inRule(value, inner, undefined, lets);
      return new Map([...assignments].map(([name, { value }]) => [name, this.#termOf(value, inner)]));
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
    given: (field: Field, free: Term) => Term,
    lets?: NamedAction['lets'],
  ): Terms {
    const fields = [...subject.fields.values()];
    const termsWith = (guarded: ReadonlySet<string>): Terms => {
      const known = new Map<string, Term>();
      const terms: Terms = (name) => {
        const [field, definition] = [subject.fields.get(name), lets?.get(name)];
        let term = known.get(name);
        if (!term && definition) term = this.#termOf(definition, terms);
        if (!term && field) {
          const free = chosenTerm(field.shape, name, guarded);
          term = field.bind ? narrowed(this.#termOf(field.bind, terms), free) : given(field, free);
        }
        known.set(name, (term ??= {}));
        return term;
      };
      return terms;
    };
    const rulesWith = (terms: Terms, some: readonly Check[]): [Expression, Terms][] => [
      ...some.map(({ assert }): [Expression, Terms] => [assert, terms]),
      ...fields.flatMap(({ name, assert }): [Expression, Terms][] =>
        assert ? [[assert, withTerm(terms, 'value', terms(name))]] : [],
      ),
    ];
    const guarded = rulesWith(termsWith(new Set()), checks).flatMap(([rule, terms]) =>
      new TermReader(this.contract, rule).guardedBy(rule.node, terms),
    );
    const drawn = subject.draws.map(({ field }) => field);
    const terms = termsWith(new Set([...guarded, ...drawn]));

    for (const [rule, inner] of rulesWith(terms, checks)) this.#inRule(rule, inner, true, lets);
    for (const { name, shape, bind, transitions } of fields) {
      this.#inRule(bind, terms, undefined);
      for (const { when } of transitions?.moves ?? []) this.#inRule(when, terms, true);
      const { lowered, raised } = terms(name);
      if (
        lowered &&
        (('max' in shape && shape.max) || drawn.includes(name) || this.#isLimited(subject, name))
      )
        this.found.push(lowered);
      if (raised && 'min' in shape && shape.min) this.found.push(raised);
    }
    return terms;
  }

  #inRule(
    rule: Expression | undefined,
    terms: Terms,
    wanted: boolean | undefined,
    lets?: NamedAction['lets'],
  ): void {
    const seen = new Set<string>();
    const inExpression = (expression: Expression, outcome: boolean | undefined): Netting[] =>
      new TermReader(this.contract, expression).defeating(expression.node, terms, outcome, (name, ofLet) => {
        const [definition, key] = [lets?.get(name), `${name} ${String(ofLet)}`];
        if (!definition || seen.has(key)) return [];
        seen.add(key);
        return inExpression(definition, ofLet);
      });
    if (rule) this.found.push(...inExpression(rule, wanted));
  }

  #termOf(expression: Expression, terms: Terms): Term {
    return new TermReader(this.contract, expression).termOf(expression.node, terms);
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
