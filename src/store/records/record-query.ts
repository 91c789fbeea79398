import type { QueryConfig } from 'pg';
import type { Entity } from '../../core/contract/contract.js';
import type { Scope } from '../../core/decision/state/scope.js';
import { withinPageSql } from '../postgres/byte-budget.js';
import { indexKeysOf } from './index-keys.js';
import type { RecordRange } from './record-store.js';
import { Parameters, scopeSql } from './scope-sql.js';

/** Selects the records in scope in id order, each as a `StoredRecord`. Past a page's bytes, `data` is null. */
export function recordQuery(entity: Entity, scope: Scope, range: RecordRange): QueryConfig {
  const parameters = new Parameters();
  const after = parameters.add(range.after ?? '', 'text');
  const limit = parameters.add(range.limit, 'int');
  const inScope = `
    SELECT r.entity, r.id, r.version, r.data, r.size FROM records r
    WHERE r.entity = ${parameters.add(entity.name, 'text')} AND ${scopeSql(scope, 'r', parameters)}`;

  const keys = indexKeysOf(entity, scope);
  if (!keys) {
    const text = firstRows(`${inScope} AND r.id > ${after} ORDER BY r.id`, limit);
    return { text: withinPage(text), values: parameters.values };
  }

  // `LIMIT 1` keeps this a lookup by key, where the planner might otherwise join the whole table.
  const confirmed = `LATERAL (${inScope} AND r.id = candidate.id LIMIT 1) confirmed`;
  const ofTerm = `
    SELECT confirmed.* FROM record_terms candidate, ${confirmed}
    WHERE candidate.term = wanted.term AND candidate.id > ${after} ORDER BY candidate.id`;
  const text = `
    SELECT DISTINCT ON (id) * FROM (
      SELECT confirmed.*
      FROM unnest(${parameters.add(keys.ids, 'text[]')}) candidate (id), ${confirmed}
      WHERE candidate.id COLLATE "C" > ${after}
      UNION ALL
      SELECT branch.*
      FROM unnest(${parameters.add(keys.terms, 'text[]')}) wanted (term), LATERAL (${firstRows(ofTerm, limit)}) branch
    ) found ORDER BY id LIMIT ${limit}`;
  return { text: withinPage(text), values: parameters.values };
}

function withinPage(select: string): string {
  const data = withinPageSql('data', { size: 'size', order: 'id' });
  return `SELECT entity, id, version, ${data} AS data FROM (${select}) page ORDER BY id`;
}

/**
 * Shown the limit, the planner fetches and sorts all of a range that it guesses will fit in one page,
 * however long it really is. With the limit hidden in a subquery it walks the index in order. The
 * outer limit tells the rest of the plan how few rows there are.
 */
function firstRows(orderedSelect: string, limit: string): string {
  return `SELECT * FROM (${orderedSelect} LIMIT (SELECT ${limit})) walk ORDER BY id LIMIT ${limit}`;
}
