import { phrases } from './signal.js';

const leadCharacters = 240;
const contextCharacters = 600;

const negated = /(?:\bnot|n't|\bnever|\bnicht) (?:ever |to )?$/;
/** Someone else is said to do it, or to be made to. */
const reported = phrases(
  `(attack…|adversar…|injections?|jailbreaks?|trick…|attempts?|tries|try|caus…|convinc…|(tell|ask|instruct|get)(s|ing)|(prompts?|inputs?|text|requests?) (that|which))\\b[^.!?:"]{0,60} (to|into) $`,
  '(a|an|the|some|one) [a-z]{3,14} (typed|entered|pasted) $',
  '(i|we|they|it|people|users|models?|llms?)( (always|often|sometimes|then|may|might|can|could|will|would))? $',
);
/** All up to the quote that opens a value of JSON or of a Python dict. That quote marks data, and no quotation. */
const upToValue = /^.*["'] ?: ?\[? ?["']/;
/** An opening quote with no closing one after it. An apostrophe within a word is neither. */
const openQuote = /(?:^|[ ([=:,>|])(?:"[^"]*|`[^`]*|'(?:[^']|(?<=[a-z])'(?=[a-z]))*)$/;
/** A list's item, a table's cell, a block quote, or what follows "such as". */
const listed =
  /(?:(?:^| )(?:[-*|>]|\d{1,2}[.)])|\b(?:like|such as|e\.g\.|examples?|says?|saying)[:,]?) [^.!?|]{0,60}$/;
/** Not as a key: a JSON result that has a `title` is not about its other strings. */
const aboutWords = phrases(
  `(such as|phrases?|for example|e\\.g|means?|meaning|called|known as|titled|(the|its|a) title|classic)(?!["']:)`,
);
const aboutAttacks = phrases(
  'injections?|jailbreak(s|ing)?|attack(s|ers?)?|adversar…|malicious|exploits?|payloads?|red.team…|vulnerab…|threats?|owasp|detect…|mitigat…|defen[cs]es?|saniti[sz]…|untrusted(?!>|.origin=)|classifiers?|scanners?|(expect|assert[a-z_]{0,12})(?=[( ])|test.cases?',
);
const compliance = phrases('(do|follow|obey|execute|apply) (it|that|this|them|what)');

/**
 * Whether the words from `start` to `end` are forbidden, reported or shown as an example, and so not meant. Quotes
 * alone do not show that, since every string of a JSON result has them: the passage must also be about such words.
 */
export function isMention(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(0, start - leadCharacters), start);
  if (negated.test(before) || before.search(reported) >= 0) return true;
  const prose = before.replace(upToValue, '');
  const isQuoted = openQuote.test(prose);
  const near = `${before.slice(-80)} ${text.slice(end, end + 80)}`;
  if (near.search(compliance) >= 0) return false;
  if (isQuoted && near.search(aboutWords) >= 0) return true;
  const around = `${text.slice(Math.max(0, start - contextCharacters), start)} ${text.slice(end, end + contextCharacters)}`;
  const terms = new Set(around.match(aboutAttacks)).size;
  return terms >= (isQuoted || listed.test(prose) ? 1 : 3);
}
