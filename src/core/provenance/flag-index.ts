import { flagNames, type FlagName } from './flags.js';
import type { RaisedFlags, Sought } from './provenance.js';
import { ValueIndex } from './value-index.js';

/** Which flags a conversation's messages have, and the values in those messages. */
export class FlagIndex {
  #raised: RaisedFlags = {};
  #count = 0;
  /** Messages with the same flags share an index, so each is read once however many it has. */
  readonly #groups = new Map<string, { readonly names: readonly FlagName[]; readonly values: ValueIndex }>();

  get raised(): RaisedFlags {
    return this.#raised;
  }

  add(flags: readonly string[], readings: Iterable<string>): void {
    // A detector that failed might have raised anything.
    const names = flagNames.filter((name) => flags.includes(name) || flags.includes('screening_failed'));
    const at = this.#count++;
    for (const name of names)
      this.#raised = { ...this.#raised, [name]: { first: this.#raised[name]?.first ?? at, last: at } };
    const group = this.#groups.get(names.join()) ?? { names, values: new ValueIndex(true) };
    this.#groups.set(names.join(), group);
    for (const reading of readings) group.values.add(reading);
  }

  /** The flags of the messages that contain it. */
  around(sought: Sought): FlagName[] {
    const groups = [...this.#groups.values()].filter(({ values }) => values.has(sought));
    return [...new Set(groups.flatMap(({ names }) => names))];
  }
}
