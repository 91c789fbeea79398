import type { Contract } from '../../core/contract/contract.js';
import { firstLedger, type Carried } from '../../core/contract/ledger/carry.js';
import { ledgerFormat, type AnchorEntry, type Ledger } from '../../core/contract/ledger/ledger.js';
import { describeRefusedRestarts, type Loss, type Restart } from '../../core/contract/ledger/restart.js';
import { accountKey } from '../../core/decision/stages/totals.js';
import { CountersignError } from '../../core/error.js';
import type { Database } from '../postgres/database.js';

export class HistoryWouldRestart extends CountersignError {
  constructor(readonly restarts: readonly Restart[]) {
    const summary = 'The contract was not activated, because what has been spent would be forgotten.';
    super('history_would_restart', [summary, ...describeRefusedRestarts(restarts)].join('\n'));
  }
}

/** `undefined` for an activation by version 0.1.0, whose keys are those of a contract that follows no other. */
export async function ledgerOf({ prisma }: Database, activation: string | null): Promise<Ledger | undefined> {
  if (activation === null) return undefined;
  const row = await prisma.activation.findUniqueOrThrow({ where: { position: BigInt(activation) } });
  const stored: unknown = row.ledger;
  if (stored === null) return undefined;
  if ((stored as { format: unknown }).format === ledgerFormat) return stored as Ledger;
  throw new CountersignError(
    'database_too_new',
    'A later version of Countersign activated this contract. Upgrade Countersign.',
  );
}

/**
 * The ledger that version 0.1.0 implies for its active contract. Of earlier contracts it noted only
 * when a draw was dropped, as `<entity>.<field>><anchor entity>.<anchor field>/<reference>`.
 */
export async function impliedLedger({ prisma }: Database, active: Contract): Promise<Ledger> {
  const ledger = firstLedger(active);
  const anchors = new Map(ledger.anchors.map((anchor) => [`${anchor.owner}.${anchor.field}`, anchor]));
  const dropped = await prisma.$queryRaw<{ draw: string; position: bigint }[]>`
    SELECT draw, max(position) AS position FROM activations, jsonb_array_elements_text(dropped_draws) AS draw
     GROUP BY draw ORDER BY draw`;
  for (const { draw, position } of dropped) {
    const [entity = '', field = '', owner = '', anchorField = ''] = draw.split(/[.>/]/);
    const name = `${owner}.${anchorField}`;
    const anchor: AnchorEntry = anchors.get(name) ?? {
      owner,
      field: anchorField,
      fact: null,
      standing: 'removed',
      drawers: [],
      former_drawers: [],
      accounts: [name],
      counted: [],
    };
    anchors.set(name, {
      ...anchor,
      former_drawers: [...anchor.former_drawers, `${entity}.${field}`],
      counted: [...anchor.counted, { entity, field, action: null, from: 0, until: Number(position) }],
    });
  }
  return { ...ledger, anchors: [...anchors.values()] };
}

/** What starts from zero. Throws `HistoryWouldRestart` unless all of it is `accepted` by name. */
export async function acceptRestarts(
  database: Database,
  { losses }: Carried,
  accepted: readonly string[],
): Promise<Restart[]> {
  const restarts: Restart[] = [];
  for (const loss of losses)
    if (await holdsAnything(database, loss)) restarts.push({ name: loss.name, reason: loss.reason });
  if (restarts.some(({ name }) => !accepted.includes(name))) throw new HistoryWouldRestart(restarts);
  return restarts;
}

async function holdsAnything({ prisma }: Database, { accounts }: Loss): Promise<boolean> {
  // A reading's key is a hash, so it does not tell whose it is.
  if (!accounts) return (await prisma.meterReading.findFirst({ select: { meter: true } })) !== null;
  for (const account of accounts) {
    // A prefix ends in a slash, and 0 is the character after that.
    const prefix = accountKey(account, '');
    const where = { key: { gte: prefix, lt: `${prefix.slice(0, -1)}0` }, amount: { gt: 0 } };
    if (await prisma.total.findFirst({ where, select: { key: true } })) return true;
  }
  return false;
}
