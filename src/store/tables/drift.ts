/** Problems as errors of the contract, placed in its files. */
import type { Contract } from '../../core/contract/contract.js';
import type { Diagnostic, Location } from '../../core/contract/diagnostic.js';
import { formatDiagnostics } from '../../core/contract/format-diagnostics.js';
import { Report } from '../../core/contract/report.js';
import { mergeFiles } from '../../core/contract/sections/merge-files.js';
import type { Suspension } from '../../core/contract/suspension.js';
import type { Entry, Tree } from '../../core/contract/yaml/tree.js';
import { CountersignError } from '../../core/error.js';
import type { Problem } from './problem.js';

/** A contract that compiles, but that this database cannot uphold. */
export class TablesDoNotFit extends CountersignError {
  readonly diagnostics: readonly Diagnostic[];

  constructor(contract: Contract, problems: readonly Problem[]) {
    const diagnostics = suspensionsOf(contract, problems).map(({ diagnostic }) => diagnostic);
    super('invalid_contract', formatDiagnostics(diagnostics, contract.files));
    this.diagnostics = diagnostics;
  }
}

export function suspensionsOf({ files }: Contract, problems: readonly Problem[]): Suspension[] {
  if (problems.length === 0) return [];
  const report = new Report(files, true);
  const { entities } = mergeFiles(
    files.map(({ path }) => path),
    report,
  );
  for (const { entity, field, code, message, hint, actions = [] } of problems) {
    const entry = entities.find(({ key }) => key.text === entity);
    const concerns = { actions, drifted: field === undefined ? entity : `${entity}.${field}` };
    if (entry) report.add(placeIn(entry, field), { code, message, hint, concerns });
  }
  return report.suspensions();
}

function placeIn(entity: Entry, field: string | undefined): Location {
  const find = (tree: Tree | undefined, key: string): Entry | undefined =>
    tree?.kind === 'mapping' ? tree.entries.get(key) : undefined;
  const place = field === undefined ? find(entity.value, 'table')?.value : find(find(entity.value, 'fields')?.value, field)?.key;
  return (place ?? entity.key).at;
}
