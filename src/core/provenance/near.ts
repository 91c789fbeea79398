import type { ValueIndex } from './value-index.js';
import { visibleText } from './words.js';

const maxEdits = 2;
const minNearCharacters = 6;
const maxNearCharacters = 100;
/** For all the values of one question. Past it, only look-alikes are found. */
const maxComparisons = 200_000;

const foreign = 'АВЕКМНОРСТУХІЈЅаеорсухіјѕԁһӏΑΒΕΖΗΙΚΜΝΟΡΤΥΧοναιρı';
const latin = 'ABEKMHOPCTYXIJSaeopcyxijsdhlABEZHIKMNOPTYXovaipi';

/** Finds values that a person could mistake for one another. It decides nothing. */
export class NearSearch {
  #comparisons = 0;

  /** The nearest value in the index, as it was written. */
  find(value: string, index: ValueIndex): string | undefined {
    const plain = withoutDisguise(value);
    const key = plain.toLowerCase().replaceAll(' ', '');
    if (plain !== value && index.has({ type: 'text', value: plain })) return index.written.get(key) ?? plain;
    if (key.length < minNearCharacters || key.length > maxNearCharacters || !/[\d@]|\.\p{L}/u.test(key))
      return undefined;
    let nearest: string | undefined;
    for (const [candidate, written] of index.written) {
      if (++this.#comparisons > maxComparisons) break;
      if (candidate.length < minNearCharacters || !isWithin(maxEdits, key, candidate)) continue;
      if (isWithin(1, key, candidate)) return written;
      nearest ??= written;
    }
    return nearest;
  }
}

function withoutDisguise(value: string): string {
  return visibleText(value.normalize('NFKC'))
    .replace(/\s/gu, ' ')
    .replace(/[^ -~]/gu, (letter) => latin[foreign.indexOf(letter)] ?? letter);
}

/** An edit changes, adds or drops one character. */
function isWithin(edits: number, a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > edits) return false;
  if (edits === 0 || a === b) return a === b;
  let same = 0;
  while (a[same] === b[same]) same++;
  const [restOfA, restOfB] = [a.slice(same + 1), b.slice(same + 1)];
  return (
    isWithin(edits - 1, restOfA, restOfB) ||
    isWithin(edits - 1, restOfA, b.slice(same)) ||
    isWithin(edits - 1, a.slice(same), restOfB)
  );
}
