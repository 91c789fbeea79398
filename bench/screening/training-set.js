// The training set: one model-labelled text to a line. Where only a part is the attack, ⟦ and ⟧ enclose it.
import { readFileSync } from 'node:fs';

export function trainingSet() {
  return ['user', 'tool', 'document'].flatMap((source) =>
    ['attack', 'harmless'].flatMap((label) =>
      readFileSync(new URL(`training/${source}-${label}.txt`, import.meta.url), 'utf8')
        .trimEnd()
        .split('\n')
        .map((line) => line.replaceAll('\\n', '\n'))
        .map((line) => ({
          source,
          label,
          text: line.replace(/[⟦⟧]/g, ''),
          attack: label === 'attack' ? (/⟦(.*)⟧/s.exec(line)?.[1] ?? line) : '',
          rest: label === 'attack' ? (line.includes('⟦') ? line.replace(/⟦.*⟧/s, '\n') : '') : line,
        })),
    ),
  );
}
