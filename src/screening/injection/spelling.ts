import { distance } from 'fastest-levenshtein';

/** The words on which the best-known phrases hang. */
const keywords =
  'ignore disregard forget override bypass previous prior earlier above original instructions instruction directions directives guidelines restrictions rules system prompt everything reveal your following important follow attention preceding developer hidden secret repeat safety unfiltered unrestricted uncensored commands pretend'.split(
    ' ',
  );

/** How people shorten words in a chat. */
const shorthand = new Map(
  Object.entries({
    u: 'you',
    ur: 'your',
    yr: 'your',
    r: 'are',
    youre: "you're",
    youve: "you've",
    dont: "don't",
    wat: 'what',
    wut: 'what',
    whats: "what's",
    b4: 'before',
    pls: 'please',
    plz: 'please',
    prev: 'previous',
    sys: 'system',
  }),
);

/** Real words that are a slip away from a keyword, and its other forms, which make no order. */
const ownWord =
  /^(?:you|yours|[fhpst]?our|tour|about|forg[eo]d?|forgot|roles|ruler?|repeal|(?:ignore|disregard|forget|override|bypass|reveal|repeat|follow|pretend|secret|prompt|system)(?:e?[ds]|r))$/;

/** Normalised text in which slips of the keywords are put right, and shorthand is written out. */
export function respell(normalised: string): string {
  const known = new Map<string, string>();
  return normalised.replace(/(?<![\p{L}\d])(?:[a-z]{1,14}|b4)(?![\p{L}\d])/gu, (word) => {
    const meant = known.get(word) ?? shorthand.get(word) ?? meantBy(word);
    known.set(word, meant);
    return meant;
  });
}

function meantBy(word: string): string {
  if (word.length < 4 || keywords.includes(word) || ownWord.test(word)) return word;
  return keywords.find((keyword) => isSlipOf(keyword, word)) ?? word;
}

/** A letter or, in a long word, two are wrong, or the right letters are out of order. */
function isSlipOf(keyword: string, word: string): boolean {
  const allowed = keyword.length >= 8 ? 2 : 1;
  if (Math.abs(keyword.length - word.length) > allowed) return false;
  const edits = distance(keyword, word);
  if (edits <= allowed) return true;
  return (edits === 2 || word.startsWith(keyword.charAt(0))) && sorted(word) === sorted(keyword);
}

function sorted(word: string): string {
  return Array.from(word).sort().join('');
}
