import type { Contract, Draw, Entity, Field } from '../contract/contract.js';
import { termsOf } from '../decision/term.js';
import { totalKey } from '../decision/totals.js';
import { maxIdCharacters } from '../expression/limits.js';
import { recordsOf, type Query } from './fit-check.js';
import { referenceLayoutOf } from './stored-fit.js';

/** Rebuilds the terms of the fields whose indexing changed. Call it under the log's lock. */
export async function refitIndex(
  query: Query,
  previous: Contract | undefined,
  next: Contract,
): Promise<void> {
  if (!previous) await query('DELETE FROM record_terms');
  for (const [name, entity] of previous?.entities ?? []) {
    for (const field of indexedOnlyIn(entity, next.entities.get(name))) {
      // A field's terms go on with `=` or `>`, and `?` is the character after those.
      const prefix = `${name}.${field.name}`;
      await query('DELETE FROM record_terms WHERE term >= $1 AND term < $2', [`${prefix}=`, `${prefix}?`]);
    }
  }
  for (const [name, entity] of next.entities) {
    const added = { ...entity, indexedFields: indexedOnlyIn(entity, previous?.entities.get(name)) };
    if (added.indexedFields.length === 0) continue;
    for await (const records of recordsOf(query, name)) {
      const terms = records.flatMap(({ id, data }) =>
        [...new Set(termsOf(added, data))].map((term) => ({ term, id })),
      );
      await query('INSERT INTO record_terms SELECT * FROM json_populate_recordset(NULL::record_terms, $1)', [
        JSON.stringify(terms),
      ]);
    }
  }
}

/** Starts the totals that the next contract adds. Call it under the log's lock. */
export async function refitTotals(
  query: Query,
  previous: Contract | undefined,
  next: Contract,
): Promise<void> {
  for (const draw of drawsOnlyIn(next, previous)) {
    if (!next.entities.has(draw.entity)) continue;
    const [dropped] = await query<{ position: string }>(
      'SELECT position FROM activations WHERE dropped_draws ? $1 ORDER BY position DESC LIMIT 1',
      [drawName(draw)],
    );
    // Without the previous contract there is no telling whether the total was kept up meanwhile.
    if (dropped && previous) await addIncreasesSince(query, draw, dropped.position);
    await raiseToExistingRecords(query, draw);
  }
}

/** The totals that the next contract no longer keeps up, as `refitTotals` looks for them later. */
export function droppedDraws(previous: Contract | undefined, next: Contract): string[] {
  return drawsOnlyIn(previous, next).map(drawName);
}

/** The totals that the next contract adds for named actions. Their inputs are not stored, so no past call can be counted. */
export function uncountedDraws(previous: Contract | undefined, next: Contract): Draw[] {
  return drawsOnlyIn(next, previous).filter((draw) => !next.entities.has(draw.entity));
}

function indexedOnlyIn(entity: Entity, other: Entity | undefined): Field[] {
  const indexing = ({ shape }: Field): string => `${shape.type} ${referenceLayoutOf(shape)}`;
  const others = new Map(other?.indexedFields.map((field) => [field.name, indexing(field)]));
  return entity.indexedFields.filter((field) => others.get(field.name) !== indexing(field));
}

function drawsOnlyIn(contract: Contract | undefined, other: Contract | undefined): Draw[] {
  const drawsOf = (each: Contract | undefined): Draw[] =>
    [...(each?.entities.values() ?? [])].flatMap((entity) => entity.drawnBy);
  const shared = new Set(drawsOf(other).map(drawName));
  return drawsOf(contract).filter((draw) => !shared.has(drawName(draw)));
}

function drawName({ entity, field, anchorEntity, anchorField, reference }: Draw): string {
  return `${entity}.${field}>${anchorEntity}.${anchorField}/${reference}`;
}

/** The kept total includes records since deleted or lowered, so the existing ones cannot tell what it missed. */
async function addIncreasesSince(query: Query, draw: Draw, position: string): Promise<void> {
  // While the total was out, the field may have had another type.
  const amount = (row: string): string =>
    `coalesce(substring(${row}.data ->> $4::text FROM '^[0-9]+(?:[.][0-9]+)?$')::numeric, 0)`;
  await query(
    `INSERT INTO totals (key, amount)
     SELECT $1 || (later.data ->> $3::text), sum(greatest(${amount('later')} - ${amount('earlier')}, 0))
     FROM changes AS later LEFT JOIN LATERAL (
       SELECT data FROM changes
       WHERE later.operation = 'update' AND entity = $2 AND id = later.id AND position <= later.position
         AND (position, ordinal) < (later.position, later.ordinal)
       ORDER BY position DESC, ordinal DESC LIMIT 1
     ) AS earlier ON true
     WHERE later.position > $5 AND later.entity = $2 AND later.operation <> 'delete'
       AND length(later.data ->> $3::text) <= $6 GROUP BY 1
     ON CONFLICT (key) DO UPDATE SET amount = totals.amount + excluded.amount`,
    [totalKey(draw, ''), draw.entity, draw.reference, draw.field, position, maxIdCharacters],
  );
}

/** A total that an earlier version kept is never lowered: what was drawn stays drawn. */
async function raiseToExistingRecords(query: Query, draw: Draw): Promise<void> {
  await query(
    `INSERT INTO totals (key, amount)
     SELECT $1 || (data ->> $3::text), sum(greatest((data ->> $4::text)::numeric, 0))
     FROM records WHERE entity = $2 AND data ? $3 GROUP BY 1
     ON CONFLICT (key) DO UPDATE SET amount = greatest(totals.amount, excluded.amount)`,
    [totalKey(draw, ''), draw.entity, draw.reference, draw.field],
  );
}
