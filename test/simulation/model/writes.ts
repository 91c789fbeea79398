import type { Check, Spend } from '../plan.js';
import type { Trial } from './trial.js';
import type { Data, Row } from './world.js';

export function saveBudget(trial: Trial, id: string, old: Row | undefined, input: Data) {
  const data = { ...old?.data, ...input };
  if (!old && trial.rows.has(`budget/${id}`)) trial.deny('check', 'duplicate_id');
  if (data.cap < 0n) trial.deny('shape', 'min');
  if (data.cap < (trial.drawn.get(id) ?? 0n)) trial.deny('limit', 'draws_down');
  trial.write({ ...nextVersion('budget', id, old), data, given: [] });
}

export function saveSpend(trial: Trial, spend: Spend, old: Row | undefined, input: Data, step?: string) {
  const before = old?.data;
  const data = { ...before, ...input, owner: before?.owner ?? trial.proposal.by.name };
  const changed = (field: string) => data[field] !== before?.[field];
  const given = Object.keys(input).filter((field) => field !== 'owner');
  const isBarred = (field: string) => changed(field) && !spend.editable.includes(field);
  if (old && !step && trial.isAgent && given.some(isBarred)) return trial.deny('authz', 'grant');

  if (input.owner !== undefined && input.owner !== data.owner)
    trial.findings.push({ stage: 'binding', effect: 'override', rule: 'bind' });
  const budget = trial.rows.get(`budget/${data.budget}`)?.data;
  const leansOnBudget = changed('budget') || (changed('amount') && (spend.draws || spend.withinCap));
  if (leansOnBudget && !step && !trial.visible('budget', data.budget)) trial.deny('binding', 'reference');
  else if (leansOnBudget && spend.withinCap && data.amount > budget.cap) trial.deny('binding', 'assert');
  if (old && ((spend.draws && changed('budget')) || (spend.fixedPayee && changed('payee'))))
    trial.deny('binding', 'immutable_after_set');
  if (data.amount === undefined) trial.deny('shape', 'required');
  if (spend.hasMin && data.amount < 0n) trial.deny('shape', 'min');
  if (spend.max && data.amount > spend.max) trial.deny('shape', 'max');
  if (trial.stopped) return;

  if (changed('budget')) data.fee = budget.fee;
  const version = nextVersion(spend.name, old?.id ?? trial.newId(trial.writes.length), old);
  runChecks(trial, spend, version.operation, data, before);
  if (!old && trial.isAgent && data.status !== 'draft') trial.deny('check', 'transition');
  if (old && (changed('status') || step === 'move')) move(trial, spend, before.status, data.status, budget);
  trial.write({ ...version, data, given, isRaise: step === 'raise' });
  if (spend.draws) draw(trial, data.budget, data.amount, before?.amount);
}

export function remove(trial: Trial, spend: Spend | undefined, old: Row) {
  if (spend) runChecks(trial, spend, 'delete', old.data, old.data);
  else if ([...trial.rows.values()].some(({ data }) => data.budget === old.id))
    trial.deny('check', 'referenced');
  trial.write({ ...old, operation: 'delete', version: old.version + 1, given: [] });
}

export function draw(trial: Trial, budget: string, amount: bigint, earlier = 0n) {
  if (amount < 0n) return trial.deny('limit', 'draws_down');
  if (amount <= earlier) return;
  const total = (trial.drawn.get(budget) ?? 0n) + amount - earlier;
  trial.drawn.set(budget, total);
  if (total > trial.rows.get(`budget/${budget}`).data.cap) trial.deny('limit', 'draws_down');
}

function nextVersion(entity: string, id: string, old: Row | undefined) {
  const operation = old ? ('update' as const) : ('create' as const);
  return { operation, entity, id, version: (old?.version ?? 0) + 1, before: old?.data };
}

function runChecks(trial: Trial, spend: Spend, operation: string, data: Data, before: Data | undefined) {
  const passes = ({ test, bound }: Check) =>
    ({
      small: data.amount <= bound,
      open: trial.rows.get(`budget/${data.budget}`).data.open,
      payee: data.payee !== 'shady',
      raise: !before || data.amount - before.amount < bound / 2n,
    })[test];
  for (const check of spend.checks)
    if (check.on.includes(operation) && !passes(check)) trial.breach('check', check);
}

function move(trial: Trial, spend: Spend, from: string, to: string, budget: Data) {
  if (from === to) trial.repeatsMove = true;
  const found = spend.moves.find((each) => each.from === from && each.to === to);
  if (!found || (found.officeOnly && trial.isAgent) || (found.whenOpen && !budget.open))
    trial.deny('check', 'transition');
  else if (found.approval) trial.breach('check', found.approval, `${spend.name} ${found.approval.approvers}`);
}
