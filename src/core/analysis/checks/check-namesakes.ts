/**
 * Two tenants can each have an `alice`. An account at another system that they share cannot tell the two apart, so a
 * fact or a call that goes by the user there must go by the tenant too. Which accounts are shared is the installation's
 * to say, so this check is not part of compiling.
 */
import type { Connector, Contract, Entity, NamedAction } from '../../contract/contract.js';
import { Report } from '../../contract/report.js';
import { mergeFiles } from '../../contract/sections/merge-files.js';
import type { Node } from '../../expression/node.js';
import { childrenOf, mapChildren } from '../../expression/walk.js';
import { Inliner } from '../reach/inline.js';

export interface Tenancy {
  /** These three are paths in a token. */
  readonly tenantClaim: string;
  readonly userClaim: string;
  readonly globalClaims: readonly string[];
  isShared(connector: Connector): boolean;
}

/** What a value or a condition goes by. `user` is a name that another tenant may have too, without the tenant. */
type Basis = 'tenant' | 'user' | 'neither';

/** A fact or a call, with the inputs, fields and answer that a condition on it would read. */
interface Request {
  readonly label: string;
  readonly own: readonly Node[];
  readonly subjects: ReadonlySet<string>;
  readonly when?: Node;
}

const code = 'shared_account';
/** These compare sizes, and pick out nobody. */
const orderings = ['<', '<=', '>', '>='];

/** The contract, with each action suspended that could reach a namesake's data. */
export function withoutNamesakes(contract: Contract, tenancy: Tenancy): Contract {
  const bases = new Bases(contract, tenancy);
  const faults = namedActions(contract).flatMap((action) =>
    requestsOf(action, tenancy)
      .filter((request) => bases.ofRequest(action, request) === 'user')
      .map(({ label }) => ({ name: action.name, label })),
  );
  if (faults.length === 0) return contract;

  const report = new Report(contract.files, true);
  const paths = contract.files.map(({ path }) => path);
  const places = new Map(mergeFiles(paths, report).actions.map(({ key }) => [key.text, key.at]));
  for (const { name, label } of faults) {
    report.add(places.get(name) ?? { file: paths[0] ?? '.', start: 0, end: 0 }, {
      code,
      message: `${label} goes by the user and not by the tenant, at an account that tenants share. It would reach a user of the same name in another tenant.`,
      hint: 'Test or send `actor.tenant` too, give each tenant its own account in COUNTERSIGN_TENANT_SETTINGS, or name the claim in COUNTERSIGN_GLOBAL_CLAIMS if it means the same in every tenant.',
      concerns: { actions: [name] },
    });
  }
  const others = contract.suspensions?.filter(({ diagnostic }) => diagnostic.code !== code) ?? [];
  return { ...contract, suspensions: [...others, ...report.suspensions()] };
}

function namedActions({ actions }: Contract): NamedAction[] {
  return [...actions.values()].filter((action) => action.kind === 'named');
}

function requestsOf(action: NamedAction, tenancy: Tenancy): Request[] {
  const inliner = new Inliner(action);
  // What comes from a fact is judged with that fact.
  const sentIn = (args: readonly Node[]): string[] =>
    args
      .flatMap((node) => subjectsOf(node, action.input))
      .filter((subject) => !action.facts.some(({ name }) => name === subject));
  const facts = action.facts
    .filter(({ operation }) => tenancy.isShared(operation.connector))
    .map(({ name, args, scope }) => {
      const sent = [...args.values()].map(({ value }) => value.node);
      const own = scope ? [...sent, scope.node] : sent;
      return { label: `The fact \`${name}\``, own, subjects: new Set([name, ...sentIn(sent)]) };
    });
  const calls = action.calls
    .filter(({ operation }) => tenancy.isShared(operation.connector))
    .map((call) => {
      const own = [...call.args.values()].map(({ value }) => inliner.inEffect(value.node, call));
      const when = call.when && inliner.inEffect(call.when.node, call);
      return { label: `The call of \`${call.operation.name}\``, own, subjects: new Set(sentIn(own)), when };
    });
  return [...facts, ...calls];
}

/** What an action writes and answers, and on what conditions. */
function outcomesOf({ effects, returns }: NamedAction, inliner: Inliner): Node[] {
  return [
    ...[...(returns?.values() ?? [])].map(({ node }) => inliner.inRule(node)),
    ...effects.flatMap((effect) =>
      [effect.when, ...[...effect.set.values()].map(({ value }) => value)].flatMap((expression) =>
        expression ? inliner.inEffect(expression.node, effect) : [],
      ),
    ),
  ];
}

/** Its outermost conditions, and macros such as `filter`. */
function testsIn(node: Node): Node[] {
  return node.type.kind === 'boolean' || node.kind === 'comprehension'
    ? [node]
    : childrenOf(node).flatMap(testsIn);
}

/** The inputs, facts and stored fields that a node reads. */
function subjectsOf(node: Node, input: Entity, seen = new Set(['actor', 'now'])): string[] {
  const stored = storedField(node);
  if (stored) return [stored.join('.')];
  if (node.kind !== 'variable') return childrenOf(node).flatMap((child) => subjectsOf(child, input, seen));
  if (seen.has(node.name)) return [];
  const bind = input.fields.get(node.name)?.bind;
  return [node.name, ...(bind ? subjectsOf(bind.node, input, seen.add(node.name)) : [])];
}

function storedField(node: Node): [entity: string, field: string] | undefined {
  return node.kind === 'select' && node.target.type.kind === 'record' && node.member !== 'id'
    ? [node.target.type.entity, node.member]
    : undefined;
}

class Bases {
  readonly #fields = new Map<string, Basis>();

  constructor(
    private readonly contract: Contract,
    private readonly tenancy: Tenancy,
  ) {}

  ofRequest(action: NamedAction, { own, subjects, when }: Request): Basis {
    const { input, checks } = action;
    const inliner = new Inliner(action);
    const bears = (test: Node): boolean => subjectsOf(test, input).some((each) => subjects.has(each));
    const ofCondition = (node: Node | undefined): Basis =>
      node ? this.#of(inliner.inRule(node), input, true, bears) : 'neither';
    const picks = outcomesOf(action, inliner)
      .flatMap(testsIn)
      .flatMap((test) => [true, false].map((holds) => this.#of(test, input, holds, bears)));
    return all([
      ...own.map((node) => this.#of(node, input)),
      ofCondition(when),
      ...[...input.fields.values()].map((field) =>
        ofCondition(field.assert && withValueAs(field.name, field.assert.node)),
      ),
      // An approver of the caller's own tenant could pass a check that only holds a proposal.
      ...checks.map(({ assert, enforcement: { effect } }) =>
        any([ofCondition(assert.node), effect === 'deny' || effect === 'freeze' ? 'tenant' : 'neither']),
      ),
      // A test in one value guards no other.
      any([...picks, 'neither']),
    ]);
  }

  /** Of a value, or of a condition that must come out as `holds`. Only its tests that `bear` count. */
  #of(node: Node, owner: Entity, holds = true, bears?: (test: Node) => boolean): Basis {
    const within = (part: Node, outcome = holds): Basis => this.#of(part, owner, outcome, bears);
    const [operator = '', [first, ...rest]] = node.kind === 'call' ? [node.name, node.args] : [undefined, []];
    if (first && operator === '!') return within(first, !holds);
    if (first && (operator === '&&' || operator === '||'))
      return ((operator === '&&') === holds ? all : any)([first, ...rest].map((part) => within(part)));
    if (first && operator === '?:')
      return any(rest.map((branch, at) => all([within(first, at === 0), within(branch)])));
    if (orderings.includes(operator) || (bears && !bears(node))) return 'neither';
    // That a value differs from a name picks out nobody.
    if (node.type.kind === 'boolean' && (operator === '!=') === holds) return 'neither';

    const stored = storedField(node);
    const entity = stored && this.contract.entities.get(stored[0]);
    if (entity) return this.#ofField(entity, stored[1]);
    if (node.kind === 'has') return 'neither';
    if (node.kind === 'variable') return this.#ofField(owner, node.name);
    if (node.kind === 'select' && node.target.kind === 'variable' && node.target.name === 'actor')
      return this.#ofActor(node.member);
    return all(childrenOf(node).map((child) => this.#of(child, owner)));
  }

  #ofActor(member: string): Basis {
    const { tenantClaim, userClaim, globalClaims } = this.tenancy;
    const claim = this.contract.claims.get(member);
    const builtIn = new Map(Object.entries({ id: 'sub', user_name: userClaim, tenant: tenantClaim }));
    const path = claim?.path ?? builtIn.get(member);
    if (path === tenantClaim) return 'tenant';
    const isName = !claim || claim.shape.type === 'string' || claim.shape.type === 'integer';
    return path !== undefined && isName && !globalClaims.includes(path) ? 'user' : 'neither';
  }

  /** By what is bound to it, or for a stored field, by whatever may be written to it. */
  #ofField(owner: Entity, name: string): Basis {
    const key = `${owner.name}.${name}`;
    const [field, known] = [owner.fields.get(name), this.#fields.get(key)];
    if (!field || known) return known ?? 'neither';
    // A field may be set from itself.
    this.#fields.set(key, 'neither');
    const isStored = this.contract.entities.has(owner.name);
    const rule = field.bind ?? (isStored ? field.assert : undefined);
    const written = namedActions(this.contract).flatMap((action) =>
      action.effects.flatMap((effect) => {
        const value = effect.entity === owner.name && effect.set.get(name)?.value;
        return value ? this.#of(new Inliner(action).inEffect(value.node, effect), action.input) : [];
      }),
    );
    const basis = all([rule ? this.#of(rule.node, owner) : 'neither', any(written)]);
    this.#fields.set(key, basis);
    return basis;
  }
}

/** Where all of them apply, one that goes by the tenant is enough. */
function all(bases: readonly Basis[]): Basis {
  return bases.includes('tenant') ? 'tenant' : bases.includes('user') ? 'user' : 'neither';
}

/** Where any of them may apply, each must go by the tenant. */
function any(bases: readonly Basis[]): Basis {
  return bases.includes('user') ? 'user' : bases.includes('neither') ? 'neither' : all(bases);
}

function withValueAs(name: string, node: Node): Node {
  return node.kind === 'variable' && node.name === 'value'
    ? { ...node, name }
    : mapChildren(node, (child) => withValueAs(name, child));
}
