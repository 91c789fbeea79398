/**
 * SQL that finds versions by entity and id. The view `changes` is for finding them by position: asked for one record's
 * last version, it would walk all of `records` in log order, or sort all of that record's versions.
 */

/** The versions that are in `records`, with the columns of `past_changes`. `+ 0` hides the index on the position. */
export const firstVersionsSql = `(SELECT position + 0 AS position, ordinal, decision, at, 'create' AS operation,
  entity, id, version, data, size, NULL::jsonb AS before, NULL::uuid AS restores FROM records WHERE position + 0 IS NOT NULL)`;

/**
 * For a `FROM` clause, before an alias: one record's last versions, or with `ASC` its first. `where` names its entity and
 * id, and calls a version `candidate`. It reads no more than it gives, however long the record's history is.
 */
export function versionsSql(where: string, order: 'ASC' | 'DESC' = 'DESC', limit = '1'): string {
  // The index has no ordinal, and given an order that no index has, the planner sorts.
  return `(SELECT * FROM (
      (SELECT * FROM past_changes AS candidate WHERE ${where} ORDER BY position ${order} FETCH FIRST ${limit} ROWS WITH TIES)
      UNION ALL SELECT * FROM ${firstVersionsSql} AS candidate WHERE ${where}) AS versions
    ORDER BY position ${order}, ordinal ${order} LIMIT ${limit})`;
}

/** Whether anything is stored of the entity `$1`. */
export const hasVersionsSql = `coalesce((SELECT id FROM records WHERE entity = $1 ORDER BY id LIMIT 1),
  (SELECT id FROM past_changes WHERE entity = $1 ORDER BY id LIMIT 1)) IS NOT NULL`;
