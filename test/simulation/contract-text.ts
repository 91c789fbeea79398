import { stringify } from 'yaml';
import { showCents } from './cents.js';
import { statuses, type Check, type Limit, type Plan, type Rule, type Spend, type Step } from './plan.js';

const own = 'record.owner == actor.user_name';
const keys = { user: 'actor.user_name', all: undefined, payee: ['actor.user_name', 'payee'] };
const money = { type: 'currency' };
const budget = { type: 'reference', entity: 'budget' };

/** The plan as a contract's YAML. */
export function contractText(plan: Plan): string {
  const { spends, split, amend } = plan;
  const agent = { 'budget.read': plan.sharedBudgets || own, split: true, amend: true };
  const office = {};
  for (const { name, editable } of spends) {
    agent[`${name}.create`] = true;
    agent[`${name}.read`] = agent[`${name}.delete`] = own;
    agent[`${name}.update`] = { when: own, fields: editable };
  }
  for (const name of ['budget', ...spends.map(({ name }) => name)])
    for (const operation of ['create', 'read', 'update', 'delete']) office[`${name}.${operation}`] = true;

  const tipBinding = split.tipDraws ? { draws_down: 'budget.cap' } : undefined;
  const contract = {
    roles: {
      agent: { kind: 'agent', grants: agent },
      office: { kind: 'service', grants: office },
      customer: { kind: 'human' },
      manager: { kind: 'human', grants: { 'agents.freeze': true } },
    },
    entities: {
      budget: { fields: { owner: 'string', cap: { ...money, min: 0 }, fee: money, open: 'boolean' } },
      ...byName(spends, entityOf),
    },
    actions: {
      split: {
        input: {
          budget,
          amounts: { type: 'list', items: money, max_length: 3 },
          tip: { ...money, param_binding: tipBinding },
        },
        let: { whole: 'sum(amounts.map(a, max(a, 0)))' },
        checks: byName([split.check], (check) => ({
          assert: `whole <= ${showCents(check.bound)}`,
          ...effectOf(check),
        })),
        effects: [
          { ...creation(split.into, 'budget', 'item'), for_each: 'amounts' },
          { ...creation(split.tipInto, 'budget', 'tip'), when: 'tip > 0' },
        ],
      },
      amend: {
        input: { target: { type: 'reference', entity: amend.target }, extra: money },
        effects: amend.steps.map(stepOf),
      },
    },
    limits: byName(plan.limits, limitOf),
  };
  // Each number is marked until it is text, so that none passes through a double.
  return stringify(contract, { aliasDuplicateObjects: false }).replaceAll('number/', '');
}

function entityOf(spend: Spend) {
  const amountBinding = {
    assert: spend.withinCap ? 'value <= budget.cap' : undefined,
    draws_down: spend.draws ? 'budget.cap' : undefined,
  };
  // The agent can edit a record until a check on its delete lets it through.
  const agent_writable = spend.checks.some(({ on }) => on?.includes('delete'))
    ? 'Its own record.'
    : undefined;
  const moves = spend.moves.map(({ from, to, officeOnly, whenOpen, approval }) => ({
    from,
    to,
    roles: officeOnly ? 'office' : undefined,
    when: whenOpen ? 'budget.open' : undefined,
    ...(approval && approvalOf(approval)),
  }));
  return {
    fields: {
      budget,
      owner: { type: 'string', param_binding: { bind: 'actor.user_name' } },
      fee: { ...money, param_binding: { bind: 'budget.fee' } },
      amount: {
        ...money,
        agent_writable,
        min: spend.hasMin ? 0 : undefined,
        max: spend.max && `number/${showCents(spend.max)}`,
        param_binding: spend.withinCap || spend.draws ? amountBinding : undefined,
      },
      payee: {
        type: 'string',
        agent_writable,
        param_binding: spend.fixedPayee ? { immutable_after_set: true } : undefined,
      },
      status: {
        type: 'enum',
        values: statuses,
        transitions: { initial: 'draft', moves },
        agent_writable: 'The moves may go round, and totals bound what that spends.',
      },
    },
    checks: byName(spend.checks, (check) => ({ assert: assertOf(check), on: check.on, ...effectOf(check) })),
  };
}

function assertOf({ test, bound }: Check): string {
  return {
    small: `amount <= ${showCents(bound)}`,
    open: 'budget.open',
    payee: "payee != 'shady'",
    raise: `!has(old) || amount - old.amount < ${showCents(bound / 2n)}`,
  }[test];
}

function stepOf(step: Step) {
  if (step.do === 'raise') return { update: 'target', set: { amount: 'target.amount + extra' } };
  if (step.do === 'move') return { update: 'target', set: { status: step.to } };
  return step.do === 'copy' ? creation(step.into, 'target.budget', 'extra') : { delete: 'target' };
}

function creation(create: string, budget: string, amount: string) {
  return { create, set: { budget, amount, payee: "'acme'", status: 'draft' } };
}

function limitOf(limit: Limit) {
  return {
    [limit.measure]: limit.sources,
    per: keys[limit.per],
    max: `number/${limit.measure === 'sum' ? showCents(limit.max) : limit.max}`,
    window: `${limit.windowSeconds}s`,
    ...effectOf(limit),
  };
}

function effectOf(rule: Rule) {
  return { effect: rule.effect, ...(rule.effect === 'confirm' && approvalOf(rule)) };
}

function approvalOf({ approvers, expiresSeconds }: Rule) {
  return { approvers, expires: `${expiresSeconds}s` };
}

function byName<T extends { name: string }>(items: T[], define: (item: T) => object) {
  return Object.fromEntries(items.map((item) => [item.name, define(item)]));
}
