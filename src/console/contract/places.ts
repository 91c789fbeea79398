import { isMap, isScalar, LineCounter, parseDocument } from 'yaml';
import type { SourceFile } from '../../core/contract/contract.js';
import { cleanText, type Excerpt } from '../../core/contract/diagnostic.js';

const maxContextCharacters = 160;

export interface Place extends Excerpt {
  /** What tells it from the other places: its line's text, or the keys that lead to it. */
  readonly context: string;
}

/** What a finding says of its rule. */
export interface RuleName {
  readonly rule: string;
  readonly action: string | null;
  readonly field: string | null;
}

/** The first match on each line, in any letter case. */
export function placesOfText(files: readonly SourceFile[], sought: string): Place[] {
  const pattern = new RegExp(sought.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'), 'iu');
  return files.flatMap(({ path, text }) =>
    cleanText(text)
      .split('\n')
      .flatMap((line, index) => {
        const match = pattern.exec(line);
        if (!match) return [];
        const column = Array.from(line.slice(0, match.index)).length + 1;
        const context = line.trim().slice(0, maxContextCharacters);
        return { file: path, line: index + 1, column, text: match[0], context };
      }),
  );
}

/** Where a rule is written. A finding names no role or entity, so several places may fit it equally well. */
export function placesOfRule(files: readonly SourceFile[], name: RuleName): Place[] {
  const keys = files.flatMap(keysOf).map((key) => ({ ...key, fit: fitOf(key.path, name) }));
  const best = keys.reduce((most, { fit }) => Math.max(most, fit), 1);
  return keys.filter(({ fit }) => fit === best).map(({ place }) => place);
}

/** Zero if the key at this path cannot be the rule. A named rule fits best, then a field's own, then the field. */
function fitOf(path: readonly string[], { rule, action, field }: RuleName): number {
  const [key, parent = ''] = path.toReversed();
  const [owner = ''] = action?.split('.') ?? [];
  if (rule === 'grant') return parent === 'grants' && (key === action || key === `${owner}.*`) ? 1 : 0;
  const own = path[1] === owner ? 1 : 0;
  if (key === rule && (parent === 'checks' || parent === 'limits')) return 6 + own;
  const at = path.findIndex(
    (each, index) => each === field && ['fields', 'input'].includes(path[index - 1] ?? ''),
  );
  if (at < 0) return 0;
  if (key === rule) return 4 + own;
  return at === path.length - 1 ? 2 + own : 0;
}

function keysOf({ path: file, text }: SourceFile): { path: string[]; place: Place }[] {
  const lineCounter = new LineCounter();
  function within(node: unknown, above: readonly string[]): ReturnType<typeof keysOf> {
    return (isMap(node) ? node.items : []).flatMap(({ key, value }) => {
      if (!isScalar(key) || !key.range) return [];
      const path = [...above, String(key.value)];
      const { line, col: column } = lineCounter.linePos(key.range[0]);
      const place = { file, line, column, text: String(key.value), context: path.join(' › ') };
      return [{ path, place }, ...within(value, path)];
    });
  }
  return within(parseDocument(cleanText(text), { lineCounter }).contents, []);
}
