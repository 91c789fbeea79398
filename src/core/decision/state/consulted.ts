import type { Contract } from '../../contract/contract.js';
import type { State, Table } from './state.js';

/**
 * Whether what this key holds now could not be worked out later. Countersign's own records are in the change feed and
 * meters keep their readings, but a total is overwritten, and an application changes its rows unseen.
 */
export function leavesNoHistory({ entities }: Contract, state: State, table: Table, key: string): boolean {
  switch (table) {
    case 'totals':
    case 'applicationDraws':
      return true;
    case 'records':
      return entities.get(key.slice(0, key.indexOf('/')))?.table !== undefined;
    case 'referrers':
    case 'referrerIds': {
      const entity = key.slice(0, key.indexOf('.'));
      if (!entities.get(entity)?.table) return false;
      // What was loaded leaves out the writes of the batch, so with any of those it is not what the rules saw.
      return !state.uncommitted.some((write) => write.entity === entity);
    }
    default:
      return false;
  }
}
