import assert from 'node:assert';
import type { Contract } from '../../contract/contract.js';
import { isServed, type IsIndexed, type Query } from '../../contract/query.js';
import type { Report } from '../../contract/report.js';
import { quoted } from '../../contract/wording.js';

/** Refuses a query that would read through its entity, and a grant of one that could never find anything. */
export function checkQueries(contract: Contract, report: Report): void {
  for (const query of contract.queries.values()) {
    const at = report.places.get(query);
    assert(at);
    if (!isQueryServed(contract, query, () => true)) {
      report.add(at, {
        code: 'query_without_index',
        message: `For some input, no index leads to the records of ${quoted(query.name)}, so it would read every ${quoted(query.entity)}.`,
        hint: 'Always match a field with `==` or `in`, or bound a number or a time. A query that may match everything must start its `order` with a required number or time of its own entity.',
      });
    }

    const read = new Set([query.entity, ...[...query.paths.values()].flat().map(({ entity }) => entity)]);
    for (const { name, grants } of contract.roles.values()) {
      const grant = grants.get(query.name);
      const grantAt = grant && report.places.get(grant);
      for (const entity of read) {
        if (!grantAt || grants.has(`${entity}.read`)) continue;
        report.add(grantAt, {
          code: 'query_without_read_grant',
          message: `${quoted(query.name)} reads ${quoted(entity)}, and the role ${quoted(name)} may read none.`,
          hint: `Grant it ${quoted(`${entity}.read`)}. A query shows only what its reader may read anyway.`,
        });
      }
    }
  }
}

export function isQueryServed({ roles, entities }: Contract, query: Query, isIndexed: IsIndexed): boolean {
  const { entity } = query;
  const paths = new Map(
    [...(entities.get(entity)?.fields ?? [])].map(([name, field]) => [name, [{ entity, field }]]),
  );
  const scopes = [...roles.values()]
    .filter(({ grants }) => grants.has(query.name))
    .map(({ grants }) => ({ when: grants.get(`${entity}.read`)?.when, paths }));
  return isServed(query, scopes, isIndexed);
}
