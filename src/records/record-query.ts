import type { QueryConfig } from 'pg';
import type { Entity } from '../contract/contract.js';
import type { Scope } from '../decision/scope.js';
import { indexKeysOf } from './index-keys.js';
import { Parameters, scopeSql } from './scope-sql.js';

export interface RecordRange {
  /** The id that the range starts after. */
  readonly after?: string | undefined;
  readonly limit: number;
}

/** Selects the records in scope in id order, each as a `StoredRecord`. */
export function recordQuery(entity: Entity, scope: Scope, range: RecordRange): QueryConfig {
  const parameters = new Parameters();
  const after = parameters.add(range.after ?? '', 'text');
  const limit = parameters.add(range.limit, 'int');
  const inScope = `
    SELECT r.entity, r.id, r.version, r.data FROM records r
    WHERE r.entity = ${parameters.add(entity.name, 'text')} AND ${scopeSql(scope, 'r', parameters)}`;

  const keys = indexKeysOf(entity, scope);
  if (!keys) {
    return { text: `${inScope} AND r.id > ${after} ORDER BY r.id LIMIT ${limit}`, values: parameters.values };
  }

  // `LIMIT 1` keeps this a lookup by key, where the planner might otherwise join the whole table.
  const confirmed = `LATERAL (${inScope} AND r.id = candidate.id LIMIT 1) confirmed`;
  // The planner knows only the average term. Shown the limit, it would fetch and sort all of a term
  // that it thinks fits in one page; with the limit hidden in a subquery it walks the index in order.
  const text = `
    SELECT DISTINCT ON (id) * FROM (
      SELECT confirmed.*
      FROM unnest(${parameters.add(keys.ids, 'text[]')}) candidate (id), ${confirmed}
      WHERE candidate.id COLLATE "C" > ${after}
      UNION ALL
      SELECT branch.*
      FROM unnest(${parameters.add(keys.terms, 'text[]')}) wanted (term), LATERAL (
        SELECT * FROM (
          SELECT confirmed.* FROM record_terms candidate, ${confirmed}
          WHERE candidate.term = wanted.term AND candidate.id > ${after}
          ORDER BY candidate.id LIMIT (SELECT ${limit})
        ) walk LIMIT ${limit}
      ) branch
    ) found ORDER BY id LIMIT ${limit}`;
  return { text, values: parameters.values };
}
