/** Tries an import's rows on their table and undoes them, so that its check finds the values that the table cannot take. */
import pg from 'pg';
import type { Obstacle, Write } from '../../core/decision/decision.js';
import { Hindered, type ApplicationSession } from './application-session.js';
import { groupBy } from './group-by.js';
import type { Mapping } from './mapping.js';
import { formOf, rowChangeOf, statementOf, type RowChange } from './row-changes.js';

/**
 * A value that does not suit its column, NOT NULL and CHECK. The file's earlier rows are not in the table yet,
 * so any other refusal, such as by a foreign key or a trigger, might not recur when they are.
 */
const codesOfOneRow = /^(?:22|23502|23514|428C9)/;

export async function foreseeRefusals(
  session: ApplicationSession,
  { tables }: Mapping,
  writes: readonly Write[],
): Promise<Map<Write, Obstacle>> {
  const refusals = new Map<Write, Obstacle>();
  const changes: RowChange[] = [];
  for (const write of writes) {
    const table = tables.get(write.entity);
    try {
      if (table) changes.push(rowChangeOf(table, write, false));
    } catch (error) {
      if (!(error instanceof Hindered) || error.hindrance.kind !== 'refused') throw error;
      refusals.set(write, error.hindrance.finding);
    }
  }
  for (const group of groupBy(changes, formOf).values()) {
    const together = await session.attempt(() => session.send([statementOf(group)]), false);
    if (!(together instanceof Hindered)) continue;
    for (const change of group) {
      const refusal = await refusalOf(session, change);
      if (refusal) refusals.set(change.write, refusal);
    }
  }
  return refusals;
}

async function refusalOf(session: ApplicationSession, change: RowChange): Promise<Obstacle | undefined> {
  const errors: unknown[] = [];
  const send = (): Promise<unknown> =>
    session.send([statementOf([change])]).catch((error: unknown) => {
      errors.push(error);
      throw error;
    });
  const result = await session.attempt(send, false);
  const [error] = errors;
  const isCertain =
    error instanceof pg.DatabaseError &&
    codesOfOneRow.test(error.code ?? '') &&
    !error.where?.includes('function');
  return isCertain && result instanceof Hindered && result.hindrance.kind === 'refused'
    ? result.hindrance.finding
    : undefined;
}
