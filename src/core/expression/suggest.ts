import { distance } from 'fastest-levenshtein';

/** The candidate that `word` is most likely a slip for, whatever their order; none if all are far. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let allowedEdits = Math.min(Math.ceil(word.length / 3), word.length - 1, 3);
  for (const candidate of [...candidates].sort()) {
    if (Math.abs(candidate.length - word.length) > allowedEdits) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits > allowedEdits) continue;
    best = candidate;
    allowedEdits = edits - 1;
  }
  return best;
}

const maxListedChoices = 12;

/** A hint for an unknown word: the nearest candidate, or else what there is to choose from. */
export function suggestion(word: string, candidates: Iterable<string>): string {
  const choices = [...candidates].sort();
  const nearest = closest(word, choices);
  if (nearest !== undefined) return `Did you mean \`${nearest}\`?`;
  if (choices.length === 0) return 'There is nothing to choose from here.';
  const listed = choices.slice(0, maxListedChoices).map((choice) => `\`${choice}\``);
  return `Use one of ${listed.join(', ')}${choices.length > listed.length ? ', …' : '.'}`;
}
