import type { Trial, Write } from './trial.js';

/**
 * What an approver agrees to: every write whole, and what an agent can edit of a record that is only named.
 * Of an amount that is raised, and that no agent can set, only the rise.
 */
export function shownBy({ writes, proposal, rows, world: { plan } }: Trial): unknown[] {
  const editableIn = (entity: string) => plan.spends.find(({ name }) => name === entity)?.editable ?? [];
  const isRunning = ({ entity, id }: Write) => {
    const ofRecord = writes.filter((write) => write.entity === entity && write.id === id);
    return (
      !editableIn(entity).includes('amount') &&
      ofRecord.every(({ operation }) => operation === 'update') &&
      ofRecord.some(({ isRaise, data, before }) => isRaise && data.amount !== before.amount)
    );
  };
  const shown: unknown[] = writes.map((write) => {
    const { data, before } = write;
    return isRunning(write)
      ? [
          { ...before, amount: 0n },
          { ...data, amount: data.amount - before.amount },
        ]
      : [before, data];
  });
  const { target } = proposal.input;
  if (proposal.action !== 'amend' || writes.some(({ id }) => id === target)) return shown;
  const { data } = rows.get(`${plan.amend.target}/${target}`);
  const watched = editableIn(plan.amend.target).flatMap((field) =>
    field === 'budget' ? [field, 'fee'] : field,
  );
  return [...shown, watched.map((field) => data[field])];
}
