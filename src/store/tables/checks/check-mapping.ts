import type { Contract } from '../../../core/contract/contract.js';
import type { Catalog } from '../catalog.js';
import { resolveMapping, type Mapping } from '../mapping.js';
import type { Problem } from '../problem.js';
import { usagesOf } from '../usage.js';
import { checkPrivileges, checkRowSecurity } from './access.js';
import { checkDraws, checkIndexes, checkReferrers } from './draws.js';
import { checkOverlaps } from './overlaps.js';
import { actionsOf, TableUse } from './table-use.js';
import { checkWrites } from './writes.js';
import { checkQueryIndexes } from './queries.js';

const checks = [
  checkPrivileges,
  checkRowSecurity,
  checkWrites,
  checkDraws,
  checkReferrers,
  checkOverlaps,
  checkIndexes,
];

/**
 * A contract's mapping, with all that keeps the database from upholding the contract. Each problem comes out with
 * the actions that it concerns. One that a check ties to no granted action is no problem.
 */
export function checkMapping(contract: Contract, catalog: Catalog): Mapping {
  const resolved = resolveMapping(contract, catalog);
  const usages = usagesOf(contract);
  const around = { contract, usages, tables: resolved.tables, role: catalog.role };
  const found = [...resolved.tables].flatMap(([entity, table]) => {
    const use = new TableUse(table, around);
    return checks.flatMap((check) => [...check(use)]).map((problem): Problem => ({ entity, ...problem }));
  });

  found.push(...checkQueryIndexes(around));
  const tables = new Map(resolved.tables);
  const problems = [...resolved.problems, ...found.filter(({ actions }) => actions?.length !== 0)].map(
    (problem) => {
      if (problem.actions ?? problem.isWarning) return problem;
      tables.delete(problem.entity);
      return { ...problem, actions: actionsOf(usages.filter(({ reads }) => reads.has(problem.entity))) };
    },
  );
  return { tables, problems };
}
