/** What an error on an application's table means for a proposal. An error's own text can hold values, so it is not passed on. */
import pg from 'pg';
import type { Hindrance } from '../records/record-store.js';
import type { MappedTable } from './mapped-table.js';
import type { Mapping } from './mapping.js';

/** A lock that was not granted, a deadlock, and a row that has moved to another partition meanwhile. */
const lockCodes = ['55P03', '40P01', '40001'];

/** By SQLSTATE, or by its class. */
const causes: Readonly<Record<string, string | undefined>> = {
  '22001': 'a value is too long for its column',
  '22003': 'a number is out of range for its column',
  '22': 'a value does not suit its column',
  '23502': 'a column needs a value',
  '23503': 'it breaks a foreign key',
  '23505': 'it breaks a unique constraint',
  '23514': 'it breaks a check constraint',
  '23P01': 'it breaks an exclusion constraint',
  '23': 'it breaks a constraint',
  '428C9': 'it sets a column that the database generates',
  '42704': "a policy, a view or a trigger needs a setting or an object that the service's session lacks",
  '57014': 'it took too long',
};

/** A missing column, table or privilege, or a row-level security policy. PostgreSQL's messages for these hold only names. */
const codesOfDrift = ['42703', '42P01', '42501'];

export function refusal(message: string): Hindrance {
  return { kind: 'refused', finding: { stage: 'check', rule: 'database', message } };
}

export function hindranceOf(error: pg.DatabaseError): Hindrance {
  if (lockCodes.includes(error.code ?? '')) return { kind: 'locked' };
  return refusal(`The database refused it: ${causeOf(error)}.`);
}

/** Why a policy or a view failed a read, as they will again until they are mended. `undefined` for any other error. */
export function readFailureOf(error: unknown): string | undefined {
  if (!(error instanceof pg.DatabaseError)) return undefined;
  const isLasting = isRaised(error) || /^(?:21|22|42|55000)/.test(error.code ?? '');
  return isLasting ? `The database refused it: ${causeOf(error)}.` : undefined;
}

/** The server or the transaction has failed, which says nothing about the proposal. */
export function isConnectionLost(error: pg.DatabaseError): boolean {
  return !isRaised(error) && /^(?:08|25|53|57P|58|XX)/.test(error.code ?? '');
}

/** What keeps an entity from being read or written at all. A problem of single actions suspends those. */
export function refusalByMapping({ problems }: Mapping, entity: string): Hindrance | undefined {
  const problem = problems.find((each) => each.entity === entity && !each.actions && !each.isWarning);
  return problem && refusal(problem.message);
}

function causeOf(error: pg.DatabaseError): string {
  const { code = '', constraint, column, where } = error;
  const routine = /^PL\/pgSQL function ([^(\n]+)\(.*$(?![^])/m.exec(where ?? '')?.[1];
  if (isRaised(error)) return `a trigger raised an error (${constraint ?? routine ?? code})`;
  if (codesOfDrift.includes(code) && !where) return error.message;
  const cause = causes[code] ?? causes[code.slice(0, 2)] ?? `error ${code}`;
  const name = constraint ?? column ?? error.dataType ?? routine;
  return name === undefined ? cause : `${cause} (${name})`;
}

function isRaised({ routine }: pg.DatabaseError): boolean {
  return routine === 'exec_stmt_raise';
}

/** A contract's own deletes are checked for cascades when it is published. An erasure's cannot be. */
export function refusalOfCascade({ relation }: MappedTable): Hindrance | undefined {
  const key = relation.referencedBy.find(
    ({ onDelete }) => onDelete !== 'no action' && onDelete !== 'restrict',
  );
  return (
    key &&
    refusal(
      `The foreign key ${key.name} would change other rows with this one. Have the application delete the row first, or erase with keep_row.`,
    )
  );
}
