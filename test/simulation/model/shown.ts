import type { Trial, Write } from './trial.js';

/**
 * What an approver agrees to: all of a record that is created or deleted. Of one that is updated, the
 * fields given and those that an agent can change, and of an amount that is raised, only the rise.
 */
export function shownBy({ writes, world: { plan } }: Trial): unknown[] {
  const setByStep = { raise: 'amount', move: 'status' };
  return writes.map((write) => {
    const { operation, entity, id, data, before, given } = write;
    if (operation !== 'update') return data;
    const editable = [
      ...(plan.spends.find(({ name }) => name === entity)?.editable ?? []),
      ...(plan.amend.target === entity ? plan.amend.steps.flatMap((step) => setByStep[step.do] ?? []) : []),
    ];
    const changes = (field: string) => (other: Write) =>
      other.id === id && other.operation === 'update' && other.data[field] !== other.before[field];
    const fields = [...given, ...editable.filter((field) => !writes.some(changes(field)))];
    if (fields.includes('budget')) fields.push('fee');
    const values = write.isRaise ? { ...data, amount: data.amount - before.amount } : data;
    return Object.fromEntries(fields.map((field) => [field, values[field]]));
  });
}
