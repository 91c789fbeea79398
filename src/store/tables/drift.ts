/** Problems as errors of the contract, placed in its files. */
import type { Contract, Entity } from '../../core/contract/contract.js';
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

/** A read of an entity whose table is no longer as the contract says, or refuses to be read. Its message holds only names. */
export class TableDrifted extends CountersignError {
  constructor({ name }: Entity, cause: string) {
    super(
      'table_drifted',
      `No ${name} can be read until an operator mends the database or the contract. ${cause}`,
    );
  }
}

/** The contract with what its tables' problems concern suspended. */
export function withDrift(contract: Contract, problems: readonly Problem[]): Contract {
  const drift = suspensionsOf(
    contract,
    problems.filter(({ isWarning }) => !isWarning),
  );
  return drift.length === 0
    ? contract
    : { ...contract, suspensions: [...(contract.suspensions ?? []), ...drift] };
}

export function warningsOf(contract: Contract, problems: readonly Problem[]): Diagnostic[] {
  const warnings = problems.filter(({ isWarning }) => isWarning);
  return suspensionsOf(contract, warnings).map(({ diagnostic }) => diagnostic);
}

function suspensionsOf({ files }: Contract, problems: readonly Problem[]): Suspension[] {
  if (problems.length === 0) return [];
  const report = new Report(files, true);
  const { entities } = mergeFiles(
    files.map(({ path }) => path),
    report,
  );
  for (const { entity, field, code, message, hint, actions = [] } of problems) {
    const entry = entities.find(({ key }) => key.text === entity);
    const concerns = { actions, isDrift: true };
    if (entry) report.add(placeIn(entry, field), { code, message, hint, concerns });
  }
  return report.suspensions();
}

function placeIn(entity: Entry, field: string | undefined): Location {
  const find = (tree: Tree | undefined, key: string): Entry | undefined =>
    tree?.kind === 'mapping' ? tree.entries.get(key) : undefined;
  const place =
    field === undefined
      ? find(entity.value, 'table')?.value
      : find(find(entity.value, 'fields')?.value, field)?.key;
  return (place ?? entity.key).at;
}
