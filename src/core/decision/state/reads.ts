import { maxChainedReads, maxReadCharacters, maxReadRecords } from '../../contract/bounds.js';
import { charactersOf } from '../../values/value.js';
import type { StoredRecord } from '../proposal.js';

/**
 * Bounds the records that one decision reads. It counts what the rules ask for, and never what had to be
 * loaded, so a verdict is the same with any cache, in any batch and in a contract's tests.
 */
export class Reads {
  /** Why the decision must be denied, once it has passed a bound. */
  excess: string | undefined;
  readonly #keys = new Set<string>();
  #characters = 0;
  #chained = 0;
  /** How many writes the decision had made at the last link of the chain. */
  #writesAtLink = 0;
  #followsOwnWrite = false;

  /**
   * Notes that the decision reads the result of its own write at this place. A loop can then take each
   * id from the turn before, and every such link costs a round trip to the database under the lock.
   */
  readBack(place: number): void {
    if (place >= this.#writesAtLink) this.#followsOwnWrite = true;
  }

  /** Notes a stored record, or `null` for an id that was looked for in vain. */
  add(key: string, record: StoredRecord | null, writesSoFar: number): void {
    if (this.#keys.has(key)) return;
    this.#keys.add(key);
    if (record) this.#characters += charactersOf(record.data);
    if (this.#followsOwnWrite) {
      this.#chained += 1;
      this.#writesAtLink = writesSoFar;
      this.#followsOwnWrite = false;
    }
    if (this.#keys.size > maxReadRecords) this.#exceed(`reads at most ${maxReadRecords} records`);
    if (this.#characters > maxReadCharacters)
      this.#exceed(`reads at most ${maxReadCharacters} characters of records`);
    if (this.#chained > maxChainedReads)
      this.#exceed(
        `goes on from a record that it has just written to a further one at most ${maxChainedReads} times`,
      );
  }

  #exceed(bound: string): void {
    this.excess ??= `One decision ${bound}. Propose less at once.`;
  }
}
