import { compareText } from '../diagnostic.js';
import type { Report } from '../report.js';
import { parseFile } from '../yaml/parse-file.js';
import { readEntries, readKeys } from '../yaml/read.js';
import { duplicate } from '../yaml/tree-builder.js';
import type { Entry, Tree } from '../yaml/tree.js';

/** The definitions of all files, each section sorted by name. */
export type Sections = Readonly<
  Record<
    | 'claims'
    | 'types'
    | 'functions'
    | 'roles'
    | 'entities'
    | 'connectors'
    | 'actions'
    | 'queries'
    | 'checks'
    | 'limits'
    | 'tools',
    readonly Entry[]
  >
>;

export function mergeFiles(paths: readonly string[], report: Report): Sections {
  const budget = { usedCharacters: 0 };
  const files = paths.map((path) => {
    const keys = readKeys(
      parseFile(path, budget, report),
      [
        'actor',
        'types',
        'functions',
        'roles',
        'entities',
        'connectors',
        'actions',
        'queries',
        'checks',
        'limits',
        'tools',
      ],
      'a contract',
      report,
    );
    const actor = readKeys(keys?.actor, ['claims'], '`actor`', report);
    if (!keys || !actor) report.incomplete = true;
    return { ...keys, claims: actor?.claims };
  });
  const merge = (section: keyof Sections): Entry[] =>
    mergeSection(
      files.map((file) => file[section]),
      report,
    );
  return {
    claims: merge('claims'),
    types: merge('types'),
    functions: merge('functions'),
    roles: merge('roles'),
    entities: merge('entities'),
    connectors: merge('connectors'),
    actions: merge('actions'),
    checks: merge('checks'),
    queries: merge('queries'),
    limits: merge('limits'),
    tools: merge('tools'),
  };
}

function mergeSection(trees: readonly (Tree | undefined)[], report: Report): Entry[] {
  const merged = new Map<string, Entry>();
  for (const tree of trees) {
    const entries = readEntries(tree, report);
    if (!entries) report.incomplete = true;
    for (const entry of entries ?? []) {
      const first = merged.get(entry.key.text);
      if (first) report.add(entry.key.at, duplicate(entry.key.text, first.key.at));
      else merged.set(entry.key.text, entry);
    }
  }
  return [...merged.values()].sort((a, b) => compareText(a.key.text, b.key.text));
}
