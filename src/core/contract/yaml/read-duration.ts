import { durationMsOf, durationText } from '../duration-text.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';
import { reportWrongType } from './read.js';
import type { Tree } from './tree.js';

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
