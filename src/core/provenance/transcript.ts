import { FlagIndex } from './flag-index.js';
import { NearSearch } from './near.js';
import {
  maxSoughtCharacters,
  soughtKey,
  type Provenance,
  type Recollection,
  type Sought,
  type Trace,
} from './provenance.js';
import { ValueIndex } from './value-index.js';
import { hasHiddenCharacters, visibleText } from './words.js';

export const sources = ['system', 'user', 'tool', 'document', 'model'] as const;
export type Source = (typeof sources)[number];

export interface Message {
  readonly source: Source;
  readonly text: string;
  readonly flags?: readonly string[];
}

/** What sets values apart in JSON, CSV and addresses of pages. */
const dataSeparators = /\\[nrt]|[,;:=/?&#]/g;

/** What a conversation has said. Each message is read once, as it is added. */
export class Transcript {
  readonly #user = new ValueIndex();
  readonly #untrusted = new ValueIndex(true);
  readonly #flags = new FlagIndex();
  #tainted = false;

  add({ source, text, flags = [] }: Message): void {
    if (flags.length > 0) this.#flags.add(flags, readingsOf(text));
    if (source === 'user') this.#user.add(visibleText(text));
    if (source !== 'tool' && source !== 'document') return;
    this.#tainted = true;
    for (const reading of readingsOf(text)) this.#untrusted.add(reading);
  }

  /** For untrusted text that was read, but is in no message. */
  taint(): void {
    this.#tainted = true;
  }

  recollect(values: readonly Sought[]): Recollection {
    const search = new NearSearch();
    return {
      tainted: this.#tainted,
      flags: this.#flags.raised,
      values: Object.fromEntries(values.map((sought) => [soughtKey(sought), this.#trace(sought, search)])),
    };
  }

  #trace(sought: Sought, search: NearSearch): Trace {
    const { type, value } = sought;
    const flags =
      value.length > maxSoughtCharacters ? [] : this.#flags.around({ type, value: visibleText(value) });
    return { ...this.#provenanceOf(sought, search), ...(flags.length > 0 && { flags }) };
  }

  #provenanceOf(sought: Sought, search: NearSearch): Provenance {
    const { type, value } = sought;
    if (value.length > maxSoughtCharacters) return { origin: 'unknown' };
    // The proposed value is what gets paid, so it is taken as it is, and never cleaned first.
    if (!hasHiddenCharacters(value) && this.#user.has(sought)) return { origin: 'user' };
    const origin = this.#untrusted.has({ type, value: visibleText(value) }) ? 'untrusted' : 'unknown';
    if (type !== 'text') return { origin };
    const typed = search.find(value, this.#user);
    if (typed !== undefined) return { origin, near: { text: typed, origin: 'user' } };
    const read = origin === 'unknown' ? search.find(value, this.#untrusted) : undefined;
    return read === undefined ? { origin } : { origin, near: { text: read, origin: 'untrusted' } };
  }
}

/** Where finding too much trusts nothing more, a text is read both as prose and as data. */
function readingsOf(text: string): Set<string> {
  const prose = visibleText(text);
  return new Set([prose, prose.replace(dataSeparators, '|')]);
}
