/**
 * SQL that finds versions by entity and id. The view `changes` is for finding them by position: asked for one record's
 * last version, it would walk all of `records` in log order, or sort all of that record's versions.
 */

/** The versions that are in `records`, with the columns of `past_changes`. `+ 0` hides the index on the position. */
const firstVersionsSql = `(SELECT position + 0 AS position, ordinal, decision, at, 'create' AS operation,
  entity, id, version, data, size, NULL::jsonb AS before, NULL::uuid AS restores FROM records WHERE position + 0 IS NOT NULL)`;

/** Each member but `order` is SQL. */
interface Sought {
  readonly entity: string;
  readonly id: string;
  /** It may call a version `candidate`. */
  readonly where?: string;
  readonly order?: 'ASC' | 'DESC';
  readonly limit?: string;
}

/** For a `FROM` clause, before an alias: one record's last versions, or with `ASC` its first. Its cost does not grow with any history. */
export function versionsSql({ entity, id, where = 'true', order = 'DESC', limit = '1' }: Sought): string {
  // Only the index by record has this order. `ANY` keeps the entity in it, or the planner may walk the whole table by
  // position. The ordinal is left out of it, or the planner sorts all of the record's versions.
  const condition = `entity = ANY (ARRAY[${entity}]) AND id = ${id} AND ${where}`;
  const past = `SELECT * FROM past_changes AS candidate WHERE ${condition}
    ORDER BY entity ${order}, position ${order} FETCH FIRST ${limit} ROWS WITH TIES`;
  return `(SELECT * FROM ((${past}) UNION ALL SELECT * FROM ${firstVersionsSql} AS candidate WHERE ${condition}) AS versions
    ORDER BY position ${order}, ordinal ${order} LIMIT ${limit})`;
}

/** Whether anything is stored of the entity `$1`. */
export const hasVersionsSql = `coalesce((SELECT id FROM records WHERE entity = $1 ORDER BY id LIMIT 1),
  (SELECT id FROM past_changes WHERE entity = $1 ORDER BY id LIMIT 1)) IS NOT NULL`;
