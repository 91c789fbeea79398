import { closest, suggestion } from '../../expression/suggest.js';
import { maxTextCharacters } from '../bounds.js';
import { compareText, type Location } from '../diagnostic.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { noBreakSpaceHint } from './syntax-mistakes.js';
import { booleanOf, typeOfTree, type Entry, type Scalar, type Tree } from './tree.js';
import {
  canonicalDecimal,
  isPlainDecimal,
  maxFractionDigits,
  maxIntegerDigits,
} from '../../values/decimal.js';
import { durationMsOf, durationText } from '../../values/duration.js';

// Every reader takes an absent value quietly, and returns `undefined` for one that it has reported.

const nouns = {
  mapping: 'a mapping',
  sequence: 'a list',
  null: 'no value',
  boolean: 'a boolean',
  number: 'a number',
  text: 'text',
};

export function reportWrongType(
  tree: Tree | undefined,
  expected: string,
  hint: string,
  report: Report,
): void {
  const found = tree && typeOfTree(tree);
  if (!tree || !found || found === 'faulty') return;
  report.add(tree.at, { code: 'wrong_type', message: `Expected ${expected}, found ${nouns[found]}.`, hint });
}

/** The entries of a mapping whose keys are names, sorted. A key with nothing under it has none. */
export function readEntries(tree: Tree | undefined, report: Report): Entry[] | undefined {
  if (!tree || typeOfTree(tree) === 'null') return [];
  if (tree.kind === 'mapping')
    return [...tree.entries.values()].sort((a, b) => compareText(a.key.text, b.key.text));
  reportWrongType(
    tree,
    'a mapping',
    'Write `key: value` pairs, with a space after each colon and no dashes.',
    report,
  );
  return undefined;
}

/** The items of a list of mappings. */
export function readItems(tree: Tree | undefined, noun: string, report: Report): readonly Tree[] {
  if (tree?.kind === 'sequence') return tree.items;
  reportWrongType(tree, 'a list', `Start each ${noun} with a dash.`, report);
  return [];
}

export type Keys<Key extends string> = Partial<Record<Key, Tree>>;

/** A mapping with fixed keys. A misspelt key is reported and then read as meant, so it causes no further errors. */
export function readKeys<Key extends string>(
  tree: Tree | undefined,
  known: readonly Key[],
  what: string,
  report: Report,
): Keys<Key> | undefined {
  const entries = readEntries(tree, report);
  if (!entries) return undefined;
  const keys: Keys<Key> = {};
  for (const { key, value } of entries) {
    const exact = known.find((name) => name === key.text);
    if (exact) {
      keys[exact] = value;
      continue;
    }
    const [glued] = /^\w+(?=:\S)/.exec(key.text) ?? [];
    const hint = glued ? 'Put a space after the colon.' : suggestion(key.text, known);
    report.add(key.at, {
      code: 'unknown_key',
      message: `${quoted(key.text)} is not a key of ${what}.`,
      hint: key.text.includes('\u00A0') ? noBreakSpaceHint : hint,
    });
    const guess = closest(glued ?? key.text, known);
    const meant = known.find((name) => name === guess);
    if (meant) keys[meant] ??= glued ? { kind: 'faulty', at: key.at } : value;
  }
  return keys;
}

export function reportMissing(
  owner: Location,
  what: string,
  key: string,
  example: string,
  report: Report,
): void {
  report.add(owner, {
    code: 'missing_key',
    message: `${what} needs \`${key}\`.`,
    hint: `Add it, as in \`${key}: ${example}\`.`,
  });
}

export function readText(tree: Tree | undefined, report: Report): Scalar | undefined {
  if (tree?.kind !== 'scalar' || typeOfTree(tree) !== 'text') {
    const isQuotable = tree?.kind === 'scalar' && tree.text !== '';
    reportWrongType(
      tree,
      'text',
      isQuotable ? 'Put it in quotes.' : 'Write one value, in quotes if it has brackets.',
      report,
    );
    return undefined;
  }
  if (tree.text.length > 0 && tree.text.length <= maxTextCharacters) return tree;
  report.add(tree.at, {
    code: 'invalid_value',
    message: `This text must have between 1 and ${counted(maxTextCharacters, 'character')}.`,
    hint: tree.text ? 'Shorten it.' : 'Fill it in, or leave it out.',
  });
  return undefined;
}

/** Text for people. It is trimmed, so that a block scalar's last line break means nothing. */
export function readProse(tree: Tree | undefined, report: Report): string | undefined {
  return readText(tree, report)?.text.trim();
}

export function readBoolean(tree: Tree | undefined, report: Report): boolean | undefined {
  const value = tree && booleanOf(tree);
  if (value === undefined) {
    reportWrongType(
      tree,
      'a boolean',
      'Write `true` or `false`, without quotes. `yes` and `no` are text.',
      report,
    );
  }
  return value;
}

export function readChoice<Choice extends string>(
  tree: Tree | undefined,
  choices: readonly Choice[],
  what: string,
  report: Report,
): Choice | undefined {
  if (tree?.kind !== 'scalar' || tree.text === '') {
    reportWrongType(tree, what, suggestion('', choices), report);
    return undefined;
  }
  const choice = choices.find((name) => name === tree.text);
  if (choice) return choice;
  report.add(tree.at, {
    code: 'invalid_value',
    message: `${quoted(tree.text)} is not ${what}.`,
    hint: suggestion(tree.text, choices),
  });
  return undefined;
}

/** A list of texts with no repeats. */
export function readTextList(tree: Tree | undefined, report: Report): Scalar[] | undefined {
  if (tree?.kind !== 'sequence') {
    reportWrongType(tree, 'a list', 'Write it in brackets, as in `[a, b]`.', report);
    return undefined;
  }
  const items = new Map<string, Scalar>();
  let isWhole = true;
  for (const item of tree.items) {
    const scalar = readText(item, report);
    const first = scalar && items.get(scalar.text);
    if (!scalar) isWhole = false;
    else if (!first) items.set(scalar.text, scalar);
    else {
      const message = `${quoted(scalar.text)} is listed twice.`;
      report.add(scalar.at, { code: 'duplicate', message, hint: 'Remove one of the two.', first: first.at });
    }
  }
  return isWhole ? [...items.values()] : undefined;
}

/** One text, or a list of at least one. */
export function readOneOrMore(tree: Tree | undefined, report: Report): Scalar[] | undefined {
  if (tree?.kind !== 'sequence') {
    const one = readText(tree, report);
    return one && [one];
  }
  if (tree.items.length > 0) return readTextList(tree, report);
  report.add(tree.at, { code: 'invalid_value', message: 'This list is empty.', hint: 'List at least one.' });
  return undefined;
}

/** An exact number in its canonical spelling, read from the text. */
export function readDecimal(tree: Tree | undefined, report: Report): string | undefined {
  const hint = 'Write plain digits with an optional point, as in `1000` or `-0.5`.';
  if (tree?.kind !== 'scalar' || tree.text === '') {
    reportWrongType(tree, 'a number', hint, report);
    return undefined;
  }
  if (!isPlainDecimal(tree.text)) {
    report.add(tree.at, {
      code: 'invalid_number',
      message: `${quoted(tree.text)} is not a plain number.`,
      hint,
    });
    return undefined;
  }
  const number = canonicalDecimal(tree.text);
  const [whole = '', fraction = ''] = number.replace('-', '').split('.');
  if (whole.length <= maxIntegerDigits && fraction.length <= maxFractionDigits) return number;
  report.add(tree.at, {
    code: 'invalid_number',
    message: 'This number has too many digits.',
    hint: `Use at most ${String(maxIntegerDigits)} before the point and ${String(maxFractionDigits)} after it.`,
  });
  return undefined;
}

/** A whole number from 0 to `max`. */
export function readCount(tree: Tree | undefined, max: number, report: Report): number | undefined {
  const number = readDecimal(tree, report);
  if (!tree || number === undefined) return undefined;
  if (/^\d+$/.test(number) && Number(number) <= max) return Number(number);
  report.add(tree.at, {
    code: 'invalid_number',
    message: `${quoted(number)} is out of range.`,
    hint: `Use a whole number from 0 to ${String(max)}.`,
  });
  return undefined;
}

/** From one second to `maxMs`. */
export function readDurationMs(tree: Tree | undefined, maxMs: number, report: Report): number | undefined {
  const hint = 'Write a whole number and `s`, `m`, `h` or `d`, as in `10m`, `24h` or `1h30m`.';
  if (tree?.kind !== 'scalar' || tree.text === '') {
    reportWrongType(tree, 'a duration', hint, report);
    return undefined;
  }
  const ms = durationMsOf(tree.text);
  if (ms && ms <= maxMs) return ms;
  report.add(tree.at, {
    code: 'invalid_duration',
    message: `${quoted(tree.text)} is ${ms === undefined ? 'not a duration' : 'out of range'}.`,
    hint: ms === undefined ? hint : `Use a duration from 1s to ${durationText(maxMs)}.`,
  });
  return undefined;
}
