import { diffArrays } from 'diff';

interface Hunk {
  readonly length: number;
  readonly lines: readonly string[];
}

/**
 * Printing a YAML document changes its spacing and line breaks too. Given the author's text, and the document
 * printed before and after an edit, this is `after` with the author's own lines wherever the edit did not reach.
 */
export function keepLayout(original: string, before: string, after: string): string {
  const printed = before.split('\n');
  const hunks = layoutHunks(printed, original.split('\n'));
  const lines: (readonly string[])[] = [];
  let at = 0;
  for (const { added, removed, value } of diffArrays(printed, after.split('\n'))) {
    const end = added ? at : at + value.length;
    if (added) lines.push(value);
    while (!removed && at < end) {
      const hunk = hunks.get(at);
      const kept = hunk && at + hunk.length <= end ? hunk : { length: 1, lines: printed.slice(at, at + 1) };
      lines.push(kept.lines);
      at += kept.length;
    }
    at = end;
  }
  return lines.flat().join('\n');
}

/** The author's lines for each run of printed lines, by the number of the run's first. */
function layoutHunks(printed: readonly string[], original: readonly string[]): Map<number, Hunk> {
  const bare = (lines: readonly string[]): string[] => lines.map((line) => line.replace(/\s/g, ''));
  const hunks = new Map<number, Hunk>();
  let [at, from, start] = [0, 0, 0];
  for (const { added, removed, count } of diffArrays(bare(printed), bare(original))) {
    if (removed) {
      hunks.set((start = at), { length: count, lines: [] });
      at += count;
    } else if (added) {
      const hunk = hunks.get(start) ?? { length: 1, lines: printed.slice(0, 1) };
      hunks.set(start, { ...hunk, lines: [...hunk.lines, ...original.slice(from, (from += count))] });
    } else {
      for (let left = count; left > 0; left--)
        hunks.set((start = at++), { length: 1, lines: original.slice(from, ++from) });
    }
  }
  return hunks;
}
