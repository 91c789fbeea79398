import type { Trial } from './trial.js';
import { usedOf, type Data } from './world.js';
import { draw, remove, saveBudget, saveSpend } from './writes.js';

export function tryProposal(trial: Trial, nowMs: number) {
  const { by, action } = trial.proposal;
  const { frozen } = trial.world;
  const isNamed = !action.includes('.');
  const isGranted = trial.isAgent ? !action.startsWith('budget.') : by.kind === 'service' && !isNamed;
  if (trial.isAgent && (frozen.has(by.name) || frozen.has(null))) trial.deny('authz', 'frozen');
  if (!isGranted) trial.deny('authz', 'grant');
  if (trial.stopped) return;

  if (action === 'split') split(trial);
  else if (action === 'amend') amend(trial);
  else writeRecord(trial);
  if (trial.isAgent && !trial.stopped) applyLimits(trial, nowMs);
}

function writeRecord(trial: Trial) {
  const { action, id, input } = trial.proposal;
  const [entity, operation] = action.split('.');
  const spend = spendNamed(trial, entity);
  const old = operation === 'create' ? undefined : trial.visible(entity, id);
  if (operation === 'create' ? trial.isAgent && id !== undefined : !old) trial.deny('authz', 'grant');
  else if (operation === 'delete') remove(trial, spend, old);
  else if (spend) saveSpend(trial, spend, old, input);
  else saveBudget(trial, id, old, input);
}

function split(trial: Trial) {
  const { into, tipInto, tipDraws, check } = trial.world.plan.split;
  const { budget, amounts, tip } = trial.proposal.input;
  if (!trial.visible('budget', budget)) return trial.deny('binding', 'reference');
  if (amounts.reduce((sum, amount) => (amount > 0n ? sum + amount : sum), 0n) > check.bound)
    trial.breach('check', check);
  if (tipDraws) draw(trial, budget, tip);
  for (const amount of amounts) create(trial, into, budget, amount);
  if (tip > 0n) create(trial, tipInto, budget, tip);
}

function amend(trial: Trial) {
  const { target: entity, steps } = trial.world.plan.amend;
  const { target, extra } = trial.proposal.input;
  const spend = spendNamed(trial, entity);
  if (!trial.visible(entity, target)) return trial.deny('binding', 'reference');
  for (const step of steps) {
    if (trial.stopped) return;
    const old = trial.visible(entity, target);
    if (step.do === 'raise') saveSpend(trial, spend, old, { amount: old.data.amount + extra }, step.do);
    else if (step.do === 'move') saveSpend(trial, spend, old, { status: step.to }, step.do);
    else if (step.do === 'copy') create(trial, step.into, old.data.budget, extra);
    else remove(trial, spend, old);
  }
}

function create(trial: Trial, entity: string, budget: string, amount: bigint) {
  const input = { budget, amount, payee: 'acme', status: 'draft' };
  if (!trial.stopped) saveSpend(trial, spendNamed(trial, entity), undefined, input, 'create');
}

function spendNamed({ world }: Trial, entity: string) {
  return world.plan.spends.find(({ name }) => name === entity);
}

function applyLimits(trial: Trial, nowMs: number) {
  const { by, action, input } = trial.proposal;
  const added: [source: string, amount: bigint, data?: Data][] = [];
  if (action === 'split') added.push(['split', 1n], ['split.tip', input.tip]);
  if (action === 'amend') added.push(['amend', 1n], ['amend.extra', input.extra]);
  for (const { entity, operation, data, before } of trial.writes) {
    added.push([`${entity}.${operation}`, 1n, data]);
    if (operation !== 'delete') added.push([`${entity}.amount`, data.amount - (before?.amount ?? 0n), data]);
  }
  trial.world.plan.limits.forEach((limit, place) => {
    for (const [source, amount, data] of added) {
      if (!limit.sources.includes(source) || amount <= 0n) continue;
      const key = { all: '', user: by.name, payee: `${by.name} ${data?.payee}` }[limit.per];
      trial.uses.push({ limit: place, key, atMs: nowMs, amount });
      if (usedOf([...trial.world.uses, ...trial.uses], limit, place, key, nowMs) > limit.max)
        trial.breach('limit', limit);
    }
  });
}
