import { usedOf, type Caller, type Data, type Proposal, type Request, type World } from './model/world.js';
import { payees, statuses } from './plan.js';
import type { Random } from './random.js';

const users = ['ann', 'ann', 'bob', 'cy'];
const budgetIds = ['hot', 'b1', 'b2', 'b3', 'b4', 'b5'];
const office: Caller = { kind: 'service', name: 'office', roles: ['office'] };
const manager: Caller = { kind: 'human', name: 'mia', roles: ['manager'] };
const agentOf = (name: string): Caller => ({ kind: 'agent', name, roles: ['agent'] });
// Bob is a manager too, which must not let him approve his own proposals as one.
const person = (name: string): Caller => ({
  kind: 'human',
  name,
  roles: [name === 'bob' ? 'manager' : 'customer'],
});

/** Hostile requests. It looks at the world as the last wave left it, to aim at what is left of a budget or a window. */
export class Traffic {
  readonly #keyed: Proposal[] = [];
  #nowMs = 0;

  constructor(
    private readonly random: Random,
    private readonly world: World,
  ) {}

  /** Requests to be sent at once. */
  wave(nowMs: number): Request[] {
    const { chance, pick, several, weighted } = this.random;
    const isFirst = this.#nowMs === 0;
    this.#nowMs = nowMs;
    const missing = budgetIds.filter((id) => !this.world.rows.has(`budget/${id}`));
    const requests: Request[] = [
      ...missing.map((id) => this.#newBudget(id)),
      ...[...this.world.frozen].filter(() => chance(0.9)).map((user) => this.#freeze(user, true)),
    ];
    // By chance alone, a whole run could lack a freeze that is denied.
    if (isFirst) requests.push({ kind: 'freeze', by: agentOf(users[0]), user: users[1], lift: false });
    const mixed = several(1, pick([4, 25, 50]), () =>
      weighted<Request[]>([
        [52, () => this.#sent(this.#agentProposal(pick(users)))],
        [16, () => this.#sent(this.#officeProposal())],
        [22, () => this.#reviews()],
        [5, () => this.#repeat()],
        [2, () => this.#churn()],
        [1, () => [this.#freeze(chance(0.15) ? null : pick(users), chance(0.3))]],
      ]),
    );
    return [...requests, ...this.#moveAgain(), ...mixed.flat()];
  }

  /**
   * Has `amend` move a record to the state that it is in. Chance alone seldom brings a record there, so until one is,
   * the office moves one along.
   */
  #moveAgain(): Request[] {
    const { amend, spends } = this.world.plan;
    const goal = amend.steps.find((step) => step.do === 'move')?.to;
    if (!goal) return [];
    const rows = [...this.world.rows.values()].filter(({ entity }) => entity === amend.target);
    const there = rows.findLast(({ data }) => data.status === goal);
    if (there) {
      const input = { target: there.id, extra: 0n };
      return [{ kind: 'propose', by: agentOf(there.data.owner), action: 'amend', input }];
    }
    const row = this.random.pick(rows);
    const { moves } = spends.find(({ name }) => name === amend.target);
    const open = moves.filter(({ from }) => from === row?.data.status);
    const move = open.find(({ to }) => to === goal) ?? this.random.pick(open);
    return move ? [this.#byOffice(`${amend.target}.update`, row.id, { status: move.to })] : [];
  }

  #agentProposal(user: string): Proposal {
    const { chance, pick, several, weighted } = this.random;
    const { spends, amend } = this.world.plan;
    const { name } = pick(spends);
    const budget = this.#budgetOf(user);
    const amount = () => this.#amount(user, budget);
    const propose = (action: string, input: Data, id?: string): Proposal => {
      return { kind: 'propose', by: agentOf(user), action, id, input };
    };
    const creation = () => ({
      budget,
      payee: pick([...payees, 'acme', 'acme']),
      status: chance(0.96) ? 'draft' : 'paid',
      ...(chance(0.96) && { amount: amount() }),
      ...(chance(0.15) && { owner: pick(users) }),
    });
    const parts = () => several(1, 3, () => amount() / 2n);
    return weighted([
      [14, () => propose(`${name}.create`, creation(), chance(0.02) ? 'chosen' : undefined)],
      [12, () => propose(`${name}.update`, this.#change(user, budget), this.#recordOf(name, user))],
      [4, () => propose(`${name}.delete`, {}, this.#recordOf(name, user))],
      [4, () => propose('split', { budget, amounts: parts(), tip: chance(0.3) ? 0n : amount() / 4n })],
      [5, () => propose('amend', { target: this.#recordOf(amend.target, user), extra: amount() / 2n })],
      [1, () => propose('budget.update', { cap: this.#units(900, 999) }, budget)],
    ]);
  }

  #officeProposal(): Proposal {
    const { chance, pick, weighted } = this.random;
    const id = pick(budgetIds);
    const drawn = this.world.drawn.get(id) ?? 0n;
    const { name } = pick(this.world.plan.spends);
    const update = (input: Data) => this.#byOffice('budget.update', id, input);
    return weighted([
      [7, () => update({ cap: drawn + this.#units(30, 300) })],
      [2, () => update({ cap: drawn + pick([-1n, 0n, 1n]) })],
      [3, () => update({ fee: this.#units(0, 3) })],
      [2, () => update({ open: chance(0.75) })],
      [1, () => update({ owner: pick(users) })],
      [1, () => this.#newBudget(id)],
      [1, () => this.#byOffice('budget.delete', id)],
      [3, () => this.#byOffice(`${name}.update`, this.#recordOf(name), this.#change(pick(users), id))],
    ]);
  }

  /** Empties a budget and deletes it, while an agent spends from it, and makes it again. */
  #churn(): Request[] {
    const id = this.random.pick(budgetIds.slice(3));
    const spends = [...this.world.rows.values()].filter(({ data }) => data.budget === id);
    const rival = this.#agentProposal(this.world.rows.get(`budget/${id}`)?.data.owner ?? users[0]);
    return [
      ...spends.slice(0, 12).map((row) => this.#byOffice(`${row.entity}.delete`, row.id)),
      rival.input.budget ? { ...rival, input: { ...rival.input, budget: id } } : rival,
      this.#byOffice('budget.delete', id),
      this.#newBudget(id),
    ];
  }

  /** Several people answer one held proposal at once. */
  #reviews(): Request[] {
    const { chance, pick, several } = this.random;
    if (this.world.held.size === 0) return [];
    const held = [...this.world.held];
    // Those that need two people are rare, so they get extra attention.
    const divided = held.filter(
      ([, { holds }]) => new Set(holds.map(({ rule }) => rule.approvers.join())).size > 1,
    );
    const [id, { proposal, expiresMs }] = pick(divided.length > 0 && chance(0.5) ? divided : held);
    const { name } = proposal.by;
    if (chance(expiresMs <= this.#nowMs ? 0.5 : 0.05)) return [{ kind: 'expire', id }];
    const reviewers = [manager, manager, person(name), person(name), person(pick(users)), agentOf(name)];
    const reviews = several<Request>(1, 3, () => ({
      kind: 'review',
      by: pick(reviewers),
      id,
      verdict: chance(0.85) ? 'approve' : 'reject',
    }));
    return chance(0.25) ? [this.#meddling(proposal), ...reviews] : reviews;
  }

  /** Changes something that an approver of this proposal was shown. */
  #meddling({ by, action, id, input }: Proposal): Proposal {
    const target = id ?? input.target;
    if (!target) return this.#byOffice('budget.update', input.budget, { fee: this.#units(4, 9) });
    const entity = id ? action.split('.')[0] : this.world.plan.amend.target;
    return this.#byOffice(`${entity}.update`, target, this.#change(by.name, this.#budgetOf(by.name)));
  }

  /** As a dry run, or with a key, or with a key and twice. */
  #sent(proposal: Proposal): Request[] {
    const { chance } = this.random;
    if (chance(0.08)) return [{ ...proposal, dryRun: true }];
    if (chance(0.75)) return [proposal];
    const keyed = { ...proposal, key: `key ${this.#keyed.length}` };
    this.#keyed.push(keyed);
    return chance(0.3) ? [keyed, keyed] : [keyed];
  }

  /** An earlier key: with its proposal, or with another, perhaps another user's. */
  #repeat(): Request[] {
    const { chance, pick } = this.random;
    const earlier = pick(this.#keyed.slice(-20));
    if (!earlier) return [];
    return [chance(0.5) ? earlier : { ...this.#agentProposal(pick(users)), key: earlier.key }];
  }

  #change(user: string, budget: string): Data {
    const { chance, pick, weighted } = this.random;
    const field = () =>
      weighted<Data>([
        [8, () => ({ amount: this.#amount(user, budget) })],
        [6, () => ({ status: pick(statuses) })],
        [2, () => ({ payee: pick(payees) })],
        [1, () => ({ budget })],
        [1, () => ({ owner: pick(users) })],
      ]);
    return { ...field(), ...(chance(0.2) && field()) };
  }

  #amount(user: string, budget: string): bigint {
    const { pick, weighted } = this.random;
    const { plan, rows, drawn, uses } = this.world;
    const near = (edge: bigint) => edge + pick([-1n, 0n, 0n, 1n]);
    const cap = rows.get(`budget/${budget}`)?.data.cap ?? 0n;
    const [, spending] = plan.limits;
    return weighted([
      [24, () => this.#units(1, 45)],
      [2, () => near(cap - (drawn.get(budget) ?? 0n))],
      [2, () => near(spending.max - usedOf(uses, spending, 1, user, this.#nowMs))],
      [3, () => near(pick(pick(plan.spends).checks).bound)],
      [3, () => this.#units(45, 80)],
      [1, () => near(pick([cap, 90n * plan.unit]))],
      [2, () => pick([0n, -1n, -this.#units(1, 45)])],
    ]);
  }

  #budgetOf(user: string): string {
    const { chance, pick } = this.random;
    const own = budgetIds.filter((id) => this.world.rows.get(`budget/${id}`)?.data.owner === user);
    if (own.length === 0 || chance(0.1)) return pick([...budgetIds, 'none']);
    return chance(0.5) ? own[0] : pick(own);
  }

  /** One of the newest few, so that requests collide. Now and then it is another user's. */
  #recordOf(entity: string, user?: string): string {
    const isAnyones = user === undefined || this.random.chance(0.1);
    const rows = [...this.world.rows.values()].filter(
      (row) => row.entity === entity && (isAnyones || row.data.owner === user),
    );
    return this.random.pick(rows.slice(-4))?.id ?? 'none';
  }

  #newBudget(id: string): Proposal {
    const owner = users[budgetIds.indexOf(id) % users.length];
    const cap = this.#units(20, 300) + (this.random.chance(0.7) ? (this.world.drawn.get(id) ?? 0n) : 0n);
    return this.#byOffice('budget.create', id, { owner, cap, fee: this.#units(0, 3), open: true });
  }

  #byOffice(action: string, id: string, input: Data = {}): Proposal {
    return { kind: 'propose', by: office, action, id, input };
  }

  #freeze(user: string | null, lift: boolean): Request {
    return { kind: 'freeze', by: this.random.chance(0.9) ? manager : agentOf(users[0]), user, lift };
  }

  #units(least: number, most: number): bigint {
    return BigInt(this.random.between(least, most)) * this.world.plan.unit;
  }
}
