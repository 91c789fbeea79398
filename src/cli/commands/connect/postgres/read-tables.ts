/** Outlines the chosen tables, less whatever the service would refuse at its start. */
import { compileContract } from '../../../../core/compile.js';
import { CountersignError } from '../../../../core/error.js';
import type { Catalog, Relation } from '../../../../store/tables/catalog.js';
import { checkMapping } from '../../../../store/tables/checks/check-mapping.js';
import { showTable } from '../../../../store/tables/problem.js';
import { applyAll } from '../contract-editor.js';
import { newEntitiesFile } from './merge-tables.js';
import { entityOf, nameEntities } from './table-entity.js';
import { outlineTable, type LeftOut, type TableOutline } from './table-outline.js';

export function readTables(
  chosen: readonly Relation[],
  catalog: Catalog,
): { tables: Map<string, TableOutline>; leftOut: LeftOut[] } {
  const leftOut: LeftOut[] = [];
  const outlines = chosen.flatMap((relation) => outlineTable(relation, catalog.relations, leftOut) ?? []);
  const tables = new Map(outlines.map((outline) => [showTable(outline), outline]));
  // Leaving one thing out changes others: a reference whose target has gone is a plain field.
  for (let found = refusals(tables, catalog); found.length > 0; found = refusals(tables, catalog)) {
    for (const refusal of found) {
      const outline = tables.get(refusal.table);
      if (!outline) continue;
      leftOut.push(refusal);
      if (refusal.column === undefined) tables.delete(refusal.table);
      else outline.columns = outline.columns.filter(({ name }) => name !== refusal.column);
    }
  }
  return { tables, leftOut };
}

/** Asks the service's own check about a contract of just these tables. */
function refusals(tables: ReadonlyMap<string, TableOutline>, catalog: Catalog): LeftOut[] {
  if (tables.size === 0) return [];
  const names = nameEntities([...tables.values()], new Set());
  const files = applyAll(
    [],
    [...tables].map(([table, outline]) => ({
      file: newEntitiesFile,
      path: ['entities', names.get(table) ?? ''],
      value: entityOf(outline, names),
    })),
  );
  const compiled = compileContract(files);
  if ('diagnostics' in compiled) {
    const cause = compiled.diagnostics[0]?.message ?? '';
    throw new CountersignError(
      'invalid_contract',
      `These tables do not make one contract. ${cause} Choose some with --tables.`,
    );
  }
  return checkMapping(compiled.contract, catalog).problems.flatMap(
    ({ entity: name, field, message, hint, isWarning }) => {
      const entity = compiled.contract.entities.get(name);
      if (isWarning || !entity?.table) return [];
      const column = field === undefined ? undefined : entity.fields.get(field)?.columns?.[0];
      return { table: showTable(entity.table), column, why: `${message} ${hint}` };
    },
  );
}
