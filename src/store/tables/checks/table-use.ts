import type { Contract, Operation } from '../../../core/contract/contract.js';
import { isSameTable, type Column, type ForeignKey } from '../catalog.js';
import type { MappedTable } from '../mapped-table.js';
import { showName, showTable, type Problem } from '../problem.js';
import type { Usage } from '../usage.js';

export interface Surroundings {
  readonly contract: Contract;
  readonly tables: ReadonlyMap<string, MappedTable>;
  readonly usages: readonly Usage[];
  readonly role: string;
}

/** One way in which a granted action writes a table. */
export interface TableWrite {
  readonly action: string;
  readonly isByAgents: boolean;
  readonly operation: Operation;
  /** What it may set. An update changes no column of the key. */
  readonly columns: readonly Column[];
}

export type TableProblem = Omit<Problem, 'entity'>;

/** One entity's table, with what the contract does to it. */
export class TableUse {
  readonly writes: readonly TableWrite[];
  /** The table and the role, as a person would type them. */
  readonly name: string;
  readonly role: string;

  constructor(
    readonly table: MappedTable,
    readonly around: Surroundings,
  ) {
    this.name = showTable(table.relation);
    this.role = showName(around.role);
    this.writes = around.usages.flatMap(({ action, isByAgents, writes }) =>
      writes
        .filter(({ entity }) => entity.name === table.entity.name)
        .map(({ operation, fields }) => {
          const columns = new Set(fields.flatMap(({ name }) => table.fields.get(name)?.columns ?? []));
          if (operation === 'update') for (const column of table.key) columns.delete(column);
          return { action, isByAgents, operation, columns: [...columns] };
        }),
    );
  }

  writing(...operations: Operation[]): TableWrite[] {
    return this.writes.filter(({ operation }) => operations.includes(operation));
  }

  /** The actions that load its rows, or that count on seeing all of them. */
  actionsThat(how: 'reads' | 'counted'): string[] {
    return actionsOf(this.around.usages.filter((usage) => usage[how].has(this.table.entity.name)));
  }

  /** The columns that change when these are written: they, and those generated from them. */
  changedWith(columns: readonly Column[]): string[] {
    const names = columns.map(({ name }) => name);
    const generated = this.table.relation.columns.filter(({ generatedFrom }) =>
      generatedFrom.some((name) => names.includes(name)),
    );
    return [...names, ...generated.map(({ name }) => name)];
  }
}

/** Whether the foreign key says what a reference says: that these columns hold the key of `target`. */
export function isKeyOfReference(
  key: ForeignKey,
  columns: readonly Column[],
  target: Pick<MappedTable, 'relation' | 'key'>,
): boolean {
  return (
    isSameTable(key.target, target.relation) &&
    key.columns.length === columns.length &&
    columns.every(
      (column, place) => key.targetColumns[key.columns.indexOf(column.name)] === target.key[place]?.name,
    )
  );
}

export function actionsOf(uses: readonly { readonly action: string }[]): string[] {
  return [...new Set(uses.map(({ action }) => action))];
}
