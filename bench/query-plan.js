/** Each scan of a table in a plan of EXPLAIN (ANALYZE, FORMAT JSON), with its rows over all its loops. */
export function scansOf(plan) {
  const inner = (plan.Plans ?? []).flatMap(scansOf);
  const table = plan['Relation Name'];
  if (!table) return inner;
  const kept = plan['Actual Rows'] * plan['Actual Loops'];
  const removed = (plan['Rows Removed by Filter'] ?? 0) * plan['Actual Loops'];
  return [{ table, kept, read: kept + removed }, ...inner];
}
