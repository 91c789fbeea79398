import type { Contract } from '../../../core/contract/contract.js';
import type { Query } from '../../../core/contract/query.js';
import { toolTargets } from '../../../core/contract/tools.js';
import type { Actor } from '../../../core/decision/actor.js';
import { mayQuery } from '../../../core/query/run-query.js';
import { instantAt } from '../../../core/values/instant.js';
import { portableSchema } from '../../../core/values/tool-schema.js';
import { schemaOfShape } from '../proposals/input-schema.js';
import type { OfferedQuery } from './records.schemas.js';

/** The queries that this actor may run, by name. */
export function offeredQueries(contract: Contract, actor: Actor): OfferedQuery[] {
  const now = instantAt(Date.now());
  return [...toolTargets(contract)].flatMap(([name, tool]) => {
    if (tool.kind !== 'query' || !mayQuery(actor, tool.query, now)) return [];
    const { query } = tool;
    return {
      query: query.name,
      description: tool.description ?? describe(query),
      entity: query.entity,
      fields: query.fields,
      input_schema: portableSchema(schemaOfShape({ type: 'object', fields: query.input })),
      tool: tool.hidden ? null : name,
    };
  });
}

function describe({ description, entity, limit, order }: Query): string {
  const by = order
    .map(({ field, descending }) => (descending ? `${field} descending` : field))
    .join(', then ');
  return `${description ?? ''} Gives at most ${limit} ${entity} records${by && `, by ${by}`}.`.trim();
}
