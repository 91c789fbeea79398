import type { Contract, Draw, Entity } from '../contract/contract.js';
import { termsOf, textTerm } from '../decision/term.js';
import { totalKey } from '../decision/totals.js';
import type { Values } from '../expression/value.js';
import { layoutOf, reasonUnfit, type Unfit } from './stored-fit.js';
import type { WriterConnection } from './writer-connection.js';

export const maxUnfitExamples = 5;
const scanChunkRows = 2000;

/**
 * Brings the index and the totals in line with a new contract, under the log's lock. If it returns
 * examples of records that do not fit, the transaction must be rolled back.
 */
export async function refit(
  connection: WriterConnection,
  previous: Contract | undefined,
  next: Contract,
): Promise<Unfit[]> {
  const unfit: Unfit[] = [];
  for (const name of await storedEntities(connection)) {
    const entity = next.entities.get(name);
    if (previous && layoutOf(previous.entities.get(name)) === layoutOf(entity)) continue;
    const found = await reindex(connection, next, name);
    unfit.push(...(found.length === 0 && entity ? await danglingReferences(connection, entity) : found));
  }
  if (unfit.length > 0) return unfit.slice(0, maxUnfitExamples);

  const known = new Set(drawsOf(previous).map((draw) => JSON.stringify(draw)));
  for (const draw of drawsOf(next))
    if (!known.has(JSON.stringify(draw))) await computeTotal(connection, draw);
  return [];
}

function drawsOf(contract: Contract | undefined): Draw[] {
  return [...(contract?.entities.values() ?? [])].flatMap((entity) => entity.draws);
}

// One index probe for each entity, where DISTINCT would read every record.
async function storedEntities(connection: WriterConnection): Promise<string[]> {
  const rows = await connection.query<{ entity: string }>(`
    WITH RECURSIVE found (entity) AS (
      SELECT min(entity) FROM records
      UNION ALL
      SELECT (SELECT min(entity) FROM records WHERE entity > found.entity) FROM found WHERE entity IS NOT NULL
    ) SELECT entity FROM found WHERE entity IS NOT NULL`);
  return rows.map(({ entity }) => entity);
}

async function reindex(connection: WriterConnection, contract: Contract, name: string): Promise<Unfit[]> {
  const entity = contract.entities.get(name);
  const unfit: Unfit[] = [];
  // An entity's terms all start with `name.`, and `/` is the character after `.`.
  await connection.query('DELETE FROM record_terms WHERE term >= $1 AND term < $2', [`${name}.`, `${name}/`]);
  for (let after: string | undefined = ''; after !== undefined && unfit.length < maxUnfitExamples;) {
    const records: { id: string; data: Values }[] = await connection.query(
      'SELECT id, data FROM records WHERE entity = $1 AND id > $2 ORDER BY id LIMIT $3',
      [name, after, scanChunkRows],
    );
    for (const { id, data } of records) {
      const reason = reasonUnfit(contract, name, data);
      if (reason !== undefined) unfit.push({ entity: name, id, reason });
    }
    if (entity && unfit.length === 0) {
      const terms = records.flatMap(({ id, data }) => termsOf(entity, data).map((term) => ({ term, id })));
      await connection.query(
        'INSERT INTO record_terms SELECT * FROM json_populate_recordset(NULL::record_terms, $1)',
        [JSON.stringify(terms)],
      );
    }
    after = records.at(-1)?.id;
  }
  return unfit;
}

async function danglingReferences(connection: WriterConnection, entity: Entity): Promise<Unfit[]> {
  const unfit: Unfit[] = [];
  for (const { name, shape } of entity.fields.values()) {
    if (shape.type !== 'reference') continue;
    const prefix = textTerm(entity.name, name, '');
    const rows = await connection.query<{ id: string }>(
      `SELECT id FROM record_terms WHERE term >= $1 AND term < $2 AND NOT EXISTS
         (SELECT FROM records WHERE entity = $3 AND records.id = substr(term, length($1) + 1)) LIMIT $4`,
      [prefix, `${prefix.slice(0, -1)}>`, shape.entity, maxUnfitExamples],
    );
    unfit.push(
      ...rows.map(({ id }) => ({ entity: entity.name, id, reason: `${name} names no ${shape.entity}` })),
    );
  }
  return unfit;
}

/** A total that an earlier version kept is never lowered: what was drawn stays drawn. */
async function computeTotal(connection: WriterConnection, draw: Draw): Promise<void> {
  await connection.query(
    `INSERT INTO totals (key, amount)
     SELECT $1 || (data ->> $3::text), sum(greatest((data ->> $4::text)::numeric, 0)) FROM records WHERE entity = $2 GROUP BY 1
     ON CONFLICT (key) DO UPDATE SET amount = greatest(totals.amount, excluded.amount)`,
    [totalKey(draw, ''), draw.entity, draw.reference, draw.field],
  );
}
