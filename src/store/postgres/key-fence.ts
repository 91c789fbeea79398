import type pg from 'pg';
import { CountersignError } from '../../core/error.js';

/** Every connection of a service holds this shared. New versions of the keys are made only by its sole holder. */
export const keysInUseLock = "hashtext('countersign.keys'), hashtext(current_schema())";

/** Keeps a service off the database if keys were added that it does not have, while it was cut off. */
export class KeyFence {
  /** The newest that this service has loaded. */
  version = Infinity;

  readonly admit = async (client: pg.ClientBase): Promise<void> => {
    await client.query(`SELECT pg_advisory_lock_shared(${keysInUseLock})`);
    const { rows } = await client.query<{ version: number }>('SELECT version FROM keys');
    if (rows.some(({ version }) => version > this.version)) {
      throw new CountersignError(
        'keys_renewed',
        'The keys were renewed. Restart this service with the new master key.',
      );
    }
  };
}
