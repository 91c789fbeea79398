import type { RE2JS } from 're2js';

/** As many as a booking reference has. */
export const maxCodeLetters = 6;
/** The items of a list are read one after another, so each gets only as many as an ISO code has. */
export const maxRepeatedCodeLetters = 3;

/** One step of the automaton that RE2 compiles a pattern to. */
interface Step {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  /** One character, or pairs of first and last. */
  readonly runes: readonly number[];
}

const op = { branch: 1, emptyWidth: 4, fail: 5, match: 6, firstRune: 8, lastRune: 11, capture: 3, nop: 7 };
const [startOfText, endOfText] = [4, 8];
const codeCharacter = /[A-Za-z0-9 .,:/+#_()-]/;

/**
 * The most letters that a writer can choose in text that fits the pattern, or `Infinity` if that is more than
 * `maxCodeLetters`, or the text can hold anything but ASCII letters, digits and separators. A fixed start such
 * as `INV-` is the author's, and a pattern whose only letters are a to f describes a number.
 *
 * It follows every path through the automaton that also checks the values, so how the pattern is spelt does not matter.
 */
export function chosenLetters(pattern: RE2JS, maxLength: number): number {
  const { inst: steps, start } = pattern.re2().prog as { inst: readonly Step[]; start: number };
  const alphabets = steps.map(alphabetOf);
  const seen = new Set<string>();
  const paths = [{ at: start, letters: 0, anchors: 0, isFixed: true }];
  let most = 0;
  let isHexadecimal = true;
  for (let path = paths.pop(); path; path = paths.pop()) {
    const { at, letters, anchors, isFixed } = path;
    const key = [at, letters, anchors, isFixed].join();
    const step = steps[at];
    if (!step || step.op === op.fail || seen.has(key)) continue;
    seen.add(key);
    const next = { ...path, at: step.out };
    if (step.op === op.match) {
      // Without both anchors, any text may stand beside what matched.
      if (anchors !== (startOfText | endOfText)) return Infinity;
      most = Math.max(most, letters);
    } else if (step.op === op.branch) {
      paths.push({ ...next, isFixed: false }, { ...next, at: step.arg, isFixed: false });
    } else if (step.op === op.emptyWidth) {
      paths.push({ ...next, anchors: anchors | (step.arg & (startOfText | endOfText)) });
    } else if (step.op === op.capture || step.op === op.nop) {
      paths.push(next);
    } else {
      const alphabet = alphabets[at];
      if (alphabet === undefined) return Infinity;
      next.isFixed &&= alphabet.length === 1;
      if (!next.isFixed && /[a-z]/i.test(alphabet)) {
        next.letters = Math.min(letters + 1, maxCodeLetters + 1);
        isHexadecimal &&= !/[g-z]/i.test(alphabet);
      }
      paths.push(next);
    }
  }
  const letters = most > maxCodeLetters ? maxLength : Math.min(most, maxLength);
  return isHexadecimal ? 0 : letters > maxCodeLetters ? Infinity : letters;
}

/** The characters that a step takes, if a code may hold them all. */
function alphabetOf({ op: kind, runes }: Step): string | undefined {
  if (kind < op.firstRune || kind > op.lastRune) return undefined;
  let alphabet = '';
  for (let index = 0; index < runes.length; index += 2) {
    const first = runes[index] ?? 0;
    for (let point = first; point <= (runes[index + 1] ?? first); point += 1) {
      // `(?i)` adds the long s and the Kelvin sign, which are the letters s and K in another form.
      const character = String.fromCodePoint(point).replace('\u017F', 's').replace('\u212A', 'K');
      if (!codeCharacter.test(character)) return undefined;
      alphabet += character;
    }
  }
  return alphabet;
}
