import type { Contract, Draw, Entity, Field } from '../../core/contract/contract.js';
import { drawsOf, type Backlog } from '../../core/contract/ledger/carry-totals.js';
import { termsOf } from '../../core/decision/state/term.js';
import { accountKey } from '../../core/decision/stages/totals.js';
import { maxIdCharacters } from '../../core/expression/bounds.js';
import type { Query } from '../postgres/writer-connection.js';
import { recordsOf } from './fit-check.js';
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

/** Adds to each total what its entities' records drew while no contract counted it. Call it under the log's lock. */
export async function refitTotals(
  query: Query,
  previous: Contract | undefined,
  backlogs: readonly Backlog[],
  position: number,
): Promise<void> {
  const kept = new Set(previous && drawsOf(previous).map(drawName));
  for (const backlog of backlogs) {
    if (backlog.since !== position) await addBacklog(query, backlog);
  }
  for (const backlog of backlogs) {
    if (!kept.has(drawName(backlog.draw))) await raiseToExistingRecords(query, backlog);
  }
}

function indexedOnlyIn(entity: Entity, other: Entity | undefined): Field[] {
  const indexing = ({ shape }: Field): string => `${shape.type} ${referenceLayoutOf(shape)}`;
  const others = new Map(other?.indexedFields.map((field) => [field.name, indexing(field)]));
  return entity.indexedFields.filter((field) => others.get(field.name) !== indexing(field));
}

function drawName({ entity, field, anchorEntity, anchorField, reference }: Draw): string {
  return `${entity}.${field}>${anchorEntity}.${anchorField}/${reference}`;
}

/**
 * A field that never drew adds what its records hold. One that draws again adds every increase since,
 * those of records that are gone too. Neither adds what an action's input has already drawn.
 */
async function addBacklog(query: Query, { draw, accounts, since, except }: Backlog): Promise<void> {
  // While no contract counted it, the field may have had another type.
  const amount = (row: string): string =>
    `coalesce(substring(${row}.data ->> $4::text FROM '^[0-9]+(?:[.][0-9]+)?$')::numeric, 0)`;
  const increases = `SELECT later.id, later.position, later.data ->> $3::text AS anchor,
      greatest(${amount('later')} - ${amount('earlier')}, 0) AS amount
    FROM changes AS later LEFT JOIN LATERAL (
      SELECT data FROM changes
      WHERE later.operation = 'update' AND entity = $2 AND id = later.id AND position <= later.position
        AND (position, ordinal) < (later.position, later.ordinal)
      ORDER BY position DESC, ordinal DESC LIMIT 1
    ) AS earlier ON true
    WHERE later.position > $5 AND later.entity = $2 AND later.operation <> 'delete'`;
  const wasCounted = `EXISTS (
    SELECT FROM json_to_recordset($6) AS span (action text, "from" bigint, until bigint)
    WHERE increases.position BETWEEN span."from" AND span.until
      AND span.action = (SELECT leaf::json ->> 'action' FROM log_entries WHERE position = increases.position))`;
  const uncounted =
    since === null
      ? `SELECT data ->> $3::text AS anchor, greatest(${amount('records')} - coalesce(counted.amount, 0), 0) AS amount
         FROM records LEFT JOIN (SELECT id, anchor, sum(amount) AS amount FROM increases WHERE ${wasCounted} GROUP BY 1, 2)
           AS counted ON counted.id = records.id AND counted.anchor = data ->> $3::text
         WHERE entity = $2`
      : `SELECT anchor, amount FROM increases WHERE NOT ${wasCounted}`;
  await query(
    `WITH increases AS (${increases}) INSERT INTO totals (key, amount)
     SELECT $1 || anchor, sum(amount) FROM (${uncounted}) AS uncounted WHERE length(anchor) <= $7 GROUP BY 1
     ON CONFLICT (key) DO UPDATE SET amount = totals.amount + excluded.amount`,
    [
      accountKey(accounts[0] ?? '', ''),
      draw.entity,
      draw.reference,
      draw.field,
      since ?? Math.min(Number.MAX_SAFE_INTEGER, ...except.map(({ from }) => from)),
      JSON.stringify(except),
      maxIdCharacters,
    ],
  );
}

/** Whatever was counted before, an anchor's total is no less than what the records that now draw on it hold. */
async function raiseToExistingRecords(query: Query, { draw, accounts }: Backlog): Promise<void> {
  await query(
    `INSERT INTO totals (key, amount)
     SELECT ($1::text[])[1] || anchor, greatest(amount - coalesce((
       SELECT sum(totals.amount) FROM unnest(($1::text[])[2:]) AS prefix JOIN totals ON key = prefix || anchor), 0), 0)
     FROM (SELECT data ->> $3::text AS anchor, sum(greatest((data ->> $4::text)::numeric, 0)) AS amount
       FROM records WHERE entity = $2 AND data ? $3 GROUP BY 1) AS existing
     ON CONFLICT (key) DO UPDATE SET amount = greatest(totals.amount, excluded.amount)`,
    [accounts.map((account) => accountKey(account, '')), draw.entity, draw.reference, draw.field],
  );
}
