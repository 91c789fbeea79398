import type { Contract, Draw } from '../../core/contract/contract.js';
import { changeFrom, laterName } from '../../core/contract/evolution/renaming.js';
import { drawsOf, type Backlog } from '../../core/contract/ledger/carry-totals.js';
import { epochsOf, fieldIn } from '../../core/decision/migration/former-names.js';
import type { Migration } from '../../core/decision/migration/migration.js';
import { accountKey } from '../../core/decision/stages/totals.js';
import { maxIdCharacters } from '../../core/expression/bounds.js';
import { selectFirst } from '../postgres/citus.js';
import type { Query } from '../postgres/writer-connection.js';
import { versionsSql } from './record-history.js';
import type { ContractChange } from './record-store.js';

/**
 * Adds to each total what its entities' records drew while no contract counted it. Call it under the log's lock.
 * `settle` is awaited before an entity's records are read.
 */
export async function refitTotals(
  query: Query,
  { migration, activated, backlogs, position }: ContractChange,
  settle: (entity: string) => Promise<void>,
): Promise<void> {
  const kept = new Set(
    migration.previous && drawsOf(migration.previous).map((draw) => drawName(renamed(migration, draw))),
  );
  const isKept = ({ draw }: Backlog): boolean => {
    const computed = migration.computedFields(draw.entity);
    return kept.has(drawName(draw)) && !computed.has(draw.field) && !computed.has(draw.reference);
  };
  const behind = backlogs.filter(({ since }) => since !== position);
  const unsure = backlogs.filter((backlog) => !isKept(backlog));
  for (const { draw } of [...behind, ...unsure]) await settle(draw.entity);
  for (const backlog of behind) await addBacklog(query, activated, backlog);
  for (const backlog of unsure) await raiseToExistingRecords(query, backlog);
}

function renamed({ renaming }: Migration, draw: Draw): Draw {
  const [drawer, anchor] = [draw.entity, draw.anchorEntity].map((name) =>
    changeFrom(renaming.entities, name),
  );
  return {
    entity: drawer?.to ?? '',
    field: laterName(drawer?.conversion ?? {}, draw.field) ?? '',
    reference: laterName(drawer?.conversion ?? {}, draw.reference) ?? '',
    anchorEntity: anchor?.to ?? '',
    anchorField: laterName(anchor?.conversion ?? {}, draw.anchorField) ?? '',
  };
}

function drawName({ entity, field, anchorEntity, anchorField, reference }: Draw): string {
  return `${entity}.${field}>${anchorEntity}.${anchorField}/${reference}`;
}

/**
 * A field that never drew adds what its records hold. One that draws again adds every increase since,
 * those of records that are gone too. Neither adds what an action's input has already drawn.
 */
async function addBacklog(
  query: Query,
  contract: Contract,
  { draw, accounts, since, except }: Backlog,
): Promise<void> {
  // While no contract counted it, the field may have had another type.
  const amount = (row: string, field: string): string =>
    `coalesce(substring(${row}.data ->> ${field} FROM '^[0-9]+(?:[.][0-9]+)?$')::numeric, 0)`;
  // The log has each write under the names of its time.
  const epochs = epochsOf(contract, draw.entity).map((epoch, at, all) => ({
    entity: epoch.entity,
    reference: fieldIn(epoch, draw.reference),
    field: fieldIn(epoch, draw.field),
    from: epoch.from,
    until: all[at - 1]?.from ?? Number.MAX_SAFE_INTEGER,
  }));
  const counted = except.flatMap(({ action, from, until }) =>
    epochsOf(contract, action ?? '', 'actions').map((epoch, at, all) => ({
      action: epoch.entity,
      from: Math.max(from, epoch.from),
      until: Math.min(until ?? Number.MAX_SAFE_INTEGER, all[at - 1]?.from ?? Infinity),
    })),
  );
  const epoch = (name: string): string =>
    `json_to_recordset($8) AS ${name} (entity text, reference text, field text, "from" bigint, until bigint)`;
  const previous = versionsSql({
    entity: 'past.entity',
    id: 'later.id',
    where: `position >= past."from" AND position < past.until
    AND position <= later.position AND (position, ordinal) < (later.position, later.ordinal)`,
  });
  const increases = `SELECT later.id, later.position, later.data ->> epoch.reference AS anchor,
      greatest(${amount('later', 'epoch.field')} - ${amount('earlier', 'earlier.field')}, 0) AS amount
    FROM ${epoch('epoch')} JOIN changes AS later
      ON later.entity = epoch.entity AND later.position >= epoch."from" AND later.position < epoch.until
    LEFT JOIN LATERAL (
      SELECT last.data, past.field FROM ${epoch('past')}, LATERAL ${previous} AS last
      WHERE later.operation = 'update' ORDER BY last.position DESC LIMIT 1
    ) AS earlier ON true
    WHERE later.position > $5 AND later.operation <> 'delete'`;
  const wasCounted = `EXISTS (
    SELECT FROM json_to_recordset($6) AS span (action text, "from" bigint, until bigint)
    WHERE increases.position BETWEEN span."from" AND span.until
      AND span.action = (SELECT leaf::json ->> 'action' FROM log_entries WHERE position = increases.position))`;
  const uncounted =
    since === null
      ? `SELECT data ->> $3::text AS anchor, greatest(${amount('records', '$4::text')} - coalesce(counted.amount, 0), 0) AS amount
         FROM records LEFT JOIN (SELECT id, anchor, sum(amount) AS amount FROM increases WHERE ${wasCounted} GROUP BY 1, 2)
           AS counted ON counted.id = records.id AND counted.anchor = data ->> $3::text
         WHERE entity = $2`
      : `SELECT anchor, amount FROM increases WHERE NOT ${wasCounted}`;
  await query(
    // Only one of the two sums reads $2 to $4, and PostgreSQL must be told the type of each.
    `WITH names AS (SELECT $2::text, $3::text, $4::text), increases AS (${increases}) INSERT INTO totals (key, amount)
     SELECT $1 || anchor, sum(amount) FROM (${uncounted}) AS uncounted WHERE length(anchor) <= $7 AND ${selectFirst} GROUP BY 1
     ON CONFLICT (key) DO UPDATE SET amount = totals.amount + excluded.amount`,
    [
      accountKey(accounts[0] ?? '', ''),
      draw.entity,
      draw.reference,
      draw.field,
      since ?? Math.min(Number.MAX_SAFE_INTEGER, ...except.map(({ from }) => from)),
      JSON.stringify(counted),
      maxIdCharacters,
      JSON.stringify(epochs),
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
       FROM records WHERE entity = $2 AND data ? $3 GROUP BY 1) AS existing WHERE ${selectFirst}
     ON CONFLICT (key) DO UPDATE SET amount = greatest(totals.amount, excluded.amount)`,
    [accounts.map((account) => accountKey(account, '')), draw.entity, draw.reference, draw.field],
  );
}
