import { suggestion } from '../../expression/suggest.js';
import { maxAliasedCharacters } from '../bounds.js';
import { compareText } from '../diagnostic.js';
import type { Report } from '../report.js';
import { counted, quoted } from '../wording.js';
import { readEntries, readText } from '../yaml/read.js';
import type { Entry, Scalar, Tree } from '../yaml/tree.js';

/** A check where it runs. */
export interface CheckUse extends Entry {
  /** Where a shared check is named. */
  readonly usedAt?: Scalar['at'];
}

/** The contract's top-level `checks`. Each is compiled where it is used, as if it were written there. */
export class SharedChecks {
  readonly #entries: ReadonlyMap<string, Entry>;
  readonly #used = new Set<string>();
  #usedCharacters = 0;

  constructor(entries: readonly Entry[]) {
    this.#entries = new Map(entries.map((entry) => [entry.key.text, entry]));
  }

  /** The `checks` of an action or an entity, by name: a mapping, or a list of shared names and mappings. */
  resolve(tree: Tree | undefined, report: Report): CheckUse[] {
    if (tree?.kind !== 'sequence') return readEntries(tree, report) ?? [];
    const uses = new Map<string, CheckUse>();
    const listed = tree.items.flatMap((item): CheckUse[] =>
      item.kind === 'scalar' ? this.#use(item, report) : (readEntries(item, report) ?? []),
    );
    for (const use of listed) {
      const first = uses.get(use.key.text);
      if (!first) uses.set(use.key.text, use);
      else {
        report.add(use.usedAt ?? use.key.at, {
          code: 'duplicate',
          message: `${quoted(use.key.text)} is listed twice.`,
          hint: 'Remove or rename one of the two.',
          first: first.usedAt ?? first.key.at,
        });
      }
    }
    return [...uses.values()].sort((a, b) => compareText(a.key.text, b.key.text));
  }

  /** One that nothing uses would look like a rule of the whole contract, and guard nothing. */
  reportUnused(report: Report): void {
    for (const { key } of report.isEmpty ? this.#entries.values() : []) {
      if (this.#used.has(key.text)) continue;
      report.add(key.at, {
        code: 'unused_check',
        message: `No action or entity uses the check ${quoted(key.text)}, so it never runs.`,
        hint: `List it where it applies, as in \`checks: [${key.text}]\`, or remove it.`,
      });
    }
  }

  #use(tree: Tree, report: Report): CheckUse[] {
    const name = readText(tree, report);
    if (!name || this.#usedCharacters > maxAliasedCharacters) return [];
    const entry = this.#entries.get(name.text);
    if (!entry) {
      if (report.mayBeDefined(name.text)) return [];
      report.add(name.at, {
        code: 'unknown_check',
        message: `There is no shared check ${quoted(name.text)}.`,
        hint:
          this.#entries.size > 0
            ? suggestion(name.text, this.#entries.keys())
            : 'Define it under `checks` at the top of a file.',
      });
      return [];
    }
    this.#used.add(name.text);
    this.#usedCharacters += charactersIn(entry.value);
    if (this.#usedCharacters <= maxAliasedCharacters) return [{ ...entry, usedAt: name.at }];
    report.add(name.at, {
      code: 'contract_too_large',
      message: `Written out, the shared checks would add more than ${counted(maxAliasedCharacters, 'character')}.`,
      hint: 'Move the check to the entity that these actions write.',
    });
    return [];
  }
}

function charactersIn(tree: Tree): number {
  if (tree.kind === 'scalar') return tree.text.length + 1;
  if (tree.kind === 'faulty') return 1;
  const parts = tree.kind === 'sequence' ? tree.items : [...tree.entries.values()].map(({ value }) => value);
  return parts.reduce((sum, part) => sum + charactersIn(part), 1);
}
