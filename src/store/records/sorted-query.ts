import type { QueryConfig } from 'pg';
import type { Entity } from '../../core/contract/contract.js';
import { conjunctsOf, type Scope } from '../../core/decision/state/scope.js';
import { sortedPrefix, sortedTerm } from '../../core/decision/state/term.js';
import type { Walk } from '../../core/query/search.js';
import { withinPageSql } from '../postgres/byte-budget.js';
import { Parameters, scopeSql } from './scope-sql.js';

/** Selects the records in scope along a sorted field's terms, each with its `term`. Past a page's bytes, `data` is null. */
export function sortedQuery(entity: Entity, scope: Scope, by: Walk, limit: number): QueryConfig {
  const parameters = new Parameters();
  const text = (value: string): string => parameters.add(value, 'text');
  const prefix = sortedPrefix(entity.name, by);
  const conditions = [
    // DEL follows every character of a number's or a time's term.
    `candidate.term > ${text(prefix)} AND candidate.term < ${text(`${prefix}\x7f`)}`,
    ...conjunctsOf(scope).flatMap((part) =>
      typeof part === 'object' && part.kind === 'order' && part.column.field === by.field
        ? [`candidate.term ${part.operator} ${text(sortedTerm(entity.name, by, part.bound))}`]
        : [],
    ),
    ...(by.after
      ? [`(candidate.term, candidate.id) ${by.descending ? '<' : '>'} (${by.after.map(text).join()})`]
      : []),
  ];
  const order = by.descending ? 'term DESC, id DESC' : 'term, id';
  // As in `recordQuery`, the planner is shown neither the page's limit nor a join that it could turn round.
  const walk = `
    SELECT candidate.term, candidate.id, confirmed.* FROM record_terms candidate, LATERAL (
      SELECT r.entity, r.version, r.data, r.size FROM records r
      WHERE r.entity = ${text(entity.name)} AND r.id = candidate.id AND ${scopeSql(scope, 'r', parameters)} LIMIT 1) confirmed
    WHERE ${conditions.join(' AND ')} ORDER BY ${order} LIMIT (SELECT ${parameters.add(limit, 'int')})`;
  return {
    text: `SELECT term, entity, id, version, ${withinPageSql('data', { size: 'size', order })} AS data FROM (${walk}) page ORDER BY ${order}`,
    values: parameters.values,
  };
}
