import type { Random } from './random.js';

export const statuses = ['draft', 'sent', 'paid', 'void'];
export const payees = ['acme', 'bolt', 'shady'];

export interface Rule {
  name: string;
  effect: 'deny' | 'confirm' | 'observe' | 'freeze';
  /** These two apply to `confirm`. */
  approvers: string[];
  expiresSeconds: number;
}

export interface Check extends Rule {
  test: 'small' | 'open' | 'payee' | 'raise';
  bound: bigint;
  on: string[];
}

export interface Limit extends Rule {
  measure: 'sum' | 'count';
  sources: string[];
  per: 'user' | 'all' | 'payee';
  /** Cents, or a count. */
  max: bigint;
  windowSeconds: number;
}

export interface Move {
  from: string;
  to: string;
  officeOnly: boolean;
  whenOpen: boolean;
  approval: Rule | undefined;
}

/** An entity whose records spend from a budget. */
export interface Spend {
  name: string;
  draws: boolean;
  hasMin: boolean;
  max: bigint | undefined;
  withinCap: boolean;
  fixedPayee: boolean;
  /** What an agent's update may change. */
  editable: string[];
  checks: Check[];
  moves: Move[];
}

export type Step =
  { do: 'raise' } | { do: 'move'; to: string } | { do: 'copy'; into: string } | { do: 'delete' };

/** A contract in plain data: all that the model knows of it. */
export interface Plan {
  /** The cents in one step of an amount. Some plans count beyond what a double holds. */
  unit: bigint;
  sharedBudgets: boolean;
  spends: Spend[];
  /** The action `split` creates a record for each of its amounts, and one for its tip. */
  split: { into: string; tipInto: string; tipDraws: boolean; check: Rule & { bound: bigint } };
  /** The action `amend` takes these steps on one record. */
  amend: { target: string; steps: Step[] };
  limits: Limit[];
}

export function randomPlan(random: Random): Plan {
  const { chance, pick, some } = random;
  const unit = pick([1n, 100n, 10n ** 17n + 1n]);
  const names = ['payment', 'refund', 'transfer'].slice(0, random.between(1, 3));
  const steps: Step[] = [
    { do: 'raise' },
    { do: 'copy', into: pick(names) },
    { do: 'move', to: pick(statuses.slice(1)) },
  ];
  const shape = {
    unit,
    sharedBudgets: chance(0.3),
    spends: names.map((name, index) => ({
      name,
      draws: index === 0 || chance(0.6),
      hasMin: chance(0.5),
      max: chance(0.5) ? 90n * unit : undefined,
      withinCap: chance(0.6),
      fixedPayee: chance(0.5),
      editable: ['amount', ...some(['status', 'payee', 'budget'], 0.7)],
    })),
    split: { into: pick(names), tipInto: pick(names), tipDraws: chance(0.5) },
    amend: { target: pick(names), steps: [...some(steps, 0.7), ...(chance(0.3) ? [{ do: 'delete' }] : [])] },
    limits: randomMeters(random, names),
  };
  return withNewRules(random, shape as Plan);
}

/** Draws new checks, moves, maximums, windows and effects. Stored records still fit, and limits keep their history. */
export function withNewRules(random: Random, plan: Plan): Plan {
  const { between, chance, pick, several, some } = random;
  const amount = (least: number, most: number) => BigInt(between(least, most)) * plan.unit;
  const rule = (name: string, effects: Rule['effect'][]): Rule => ({
    name,
    effect: pick(effects),
    approvers: some(['manager', 'user'], 0.4),
    expiresSeconds: between(1, 6),
  });
  const check = (name: string) => rule(name, ['deny', 'confirm', 'confirm', 'observe']);
  const pairs = statuses.flatMap((from) => statuses.filter((to) => to !== from).map((to) => ({ from, to })));
  return {
    ...plan,
    spends: plan.spends.map((spend) => ({
      ...spend,
      checks: several(2, 4, (index) => ({
        ...check(`check_${spend.name}_${index}`),
        test: pick(['small', 'small', 'open', 'payee', 'raise'] as const),
        bound: amount(20, 50),
        on: some(['create', 'update', 'delete'], 0.7),
      })),
      moves: some(pairs, 0.65).map((pair) => ({
        ...pair,
        officeOnly: chance(0.15),
        whenOpen: chance(0.3),
        approval: chance(0.35) ? rule('transition', ['confirm']) : undefined,
      })),
    })),
    split: { ...plan.split, check: { ...check('check_split'), bound: amount(20, 70) } },
    limits: plan.limits.map((limit, index) => {
      const windowSeconds = between(1, 4);
      const share = BigInt(windowSeconds * (limit.per === 'all' ? 2 : 1));
      // The compiler insists that the first two stop something: see `randomMeters`.
      const effects: Rule['effect'][] = [
        'deny',
        'confirm',
        'freeze',
        ...(index > 1 ? ['observe' as const] : []),
      ];
      return {
        ...limit,
        ...rule(`${limit.measure}_${index}`, effects),
        windowSeconds,
        max: limit.measure === 'sum' ? share * amount(20, 80) : (share + 1n) / 2n + BigInt(between(0, 1)),
      };
    }),
  };
}

/** Deletes need a limit, and one keyed by the agent's input needs a wider one that is keyed by the actor. */
function randomMeters({ pick, several, some }: Random, names: string[]) {
  const amounts = names.map((name) => `${name}.amount`);
  const writes = names.flatMap((name) => [`${name}.create`, `${name}.update`]);
  return [
    { measure: 'count', sources: names.map((name) => `${name}.delete`), per: 'user' },
    { measure: 'sum', sources: amounts, per: 'user' },
    { measure: 'sum', sources: some(amounts), per: pick(['payee', 'user', 'all']) },
    { measure: 'sum', sources: amounts, per: 'all' },
    { measure: 'count', sources: some([...writes, 'split', 'amend']), per: 'user' },
    ...several(0, 2, () => ({
      per: pick(['user', 'all']),
      ...pick([
        { measure: 'count', sources: some([...writes, 'split', 'amend']) },
        { measure: 'sum', sources: some([...amounts, 'split.tip', 'amend.extra']) },
      ]),
    })),
  ];
}
