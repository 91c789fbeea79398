import { isQueryServed } from '../../../core/analysis/checks/check-queries.js';
import { indexedSteps, type IsIndexed, type Step } from '../../../core/contract/query.js';
import { quoted } from '../../../core/contract/wording.js';
import { isView } from '../catalog.js';
import { showNames, showTable, type Problem } from '../problem.js';
import type { Surroundings } from './table-use.js';

/** Countersign indexes its own records as a query needs. An application's tables must have the index already. */
export function* checkQueryIndexes({ contract, tables }: Surroundings): Generator<Problem> {
  // What serves a view is in the tables behind it.
  const isIndexed: IsIndexed = ({ entity, field }, sorted) => {
    const table = tables.get(entity);
    if (!table || isView(table.relation)) return true;
    const columns = table.fields.get(field.name)?.columns ?? [];
    return table.relation.indexes.some(
      ({ isPartial, method, columns: [first] }) =>
        !isPartial &&
        (method === 'btree' || (method === 'hash' && !sorted)) &&
        columns.some(({ name, type }) => name === first && type.kind !== 'json'),
    );
  };

  for (const query of contract.queries.values()) {
    if (isQueryServed(contract, query, isIndexed)) continue;
    const scoping = (contract.entities.get(query.entity)?.indexedFields ?? []).map((field) => ({
      entity: query.entity,
      field,
    }));
    const followed = [...query.paths.values()].flatMap((steps) => steps.slice(0, -1));
    // Of the indexes that would help, only those are asked for that it cannot do without.
    let lacking: Step[] = [...indexedSteps(query), ...followed, ...scoping].filter(
      (step) => !isIndexed(step, true),
    );
    for (const spared of lacking.toReversed()) {
      const rest = lacking.filter((step) => step !== spared);
      const isAdded = ({ entity, field }: Step): boolean =>
        rest.some((step) => step.entity === entity && step.field.name === field.name);
      if (isQueryServed(contract, query, (step, sorted) => isAdded(step) || isIndexed(step, sorted)))
        lacking = rest;
    }

    for (const { entity, field } of lacking) {
      const table = tables.get(entity);
      if (!table) continue;
      const [name, columns] = [
        showTable(table.relation),
        showNames(table.fields.get(field.name)?.columns ?? []),
      ];
      yield {
        code: 'query_without_index',
        entity,
        field: field.name,
        message: `${name} has no index on ${columns}, so the query ${quoted(query.name)} would read the whole table.`,
        hint: `Run: CREATE INDEX ${table.relation.kind === 'partitioned' ? '' : 'CONCURRENTLY '}ON ${name} (${columns});`,
        actions: [query.name],
      };
    }
  }
}
