import pg from 'pg';
import { limitedUsers, windowMs } from './contract.js';
import type { Acknowledged } from './traffic.js';

/**
 * Names each promise that the database breaks, with an example. It reads one snapshot, later than every
 * answer that it judges. `damage` is SQL that is applied to the snapshot alone.
 */
export async function brokenPromises(databaseUrl: string, answers: readonly Acknowledged[], damage = '') {
  const acknowledged = [...answers];
  const { leaves, records, contracts } = await readSnapshot(databaseUrl, damage);
  const broken: Record<string, unknown> = {};
  const stored = new Map(records.map((record) => [record.id, record.data]));
  const logged = new Map(leaves.map((leaf) => [leaf.decision, leaf]));

  const decisionOfKey = new Map<string, string>();
  for (const { key, body } of acknowledged) {
    if (logged.get(body.id)?.outcome !== body.outcome) broken.lost = key;
    if (body.outcome === 'allowed' && stored.get(body.records[0].id)?.memo !== key) broken.lost = key;
    if ((decisionOfKey.get(key) ?? body.id) !== body.id) broken.doubled = key;
    decisionOfKey.set(key, body.id);
  }

  const memos = new Set<string>();
  const drawn = new Map<string, number>();
  const written = new Set(leaves.flatMap((leaf) => leaf.records ?? []).map(({ id }) => id));
  for (const [id, { memo, quote, amount }] of stored) {
    if (memos.has(memo)) broken.doubled = memo;
    memos.add(memo);
    if (!written.delete(id)) broken.unlogged = id;
    if (quote) drawn.set(quote, (drawn.get(quote) ?? 0) + Number(amount));
  }
  for (const id of written) broken.lost = id;
  for (const [quote, sum] of drawn) if (sum > Number(stored.get(quote)?.cap)) broken.cap = { quote, sum };

  const maxima = new Map(contracts.map(({ id, text }) => [id, Number(/max: (\d+), window/.exec(text)?.[1])]));
  const windows = new Map<string, { atMs: number; amount: number }[]>();
  let active;
  let lastAt = '';
  for (const leaf of leaves) {
    if (leaf.at < lastAt) broken.time = leaf;
    lastAt = leaf.at;
    if (leaf.type === 'contract') active = leaf.contract;
    if (leaf.contract !== active) broken.contract = leaf;
    if (leaf.outcome !== 'allowed' || !limitedUsers.includes(leaf.actor)) continue;
    const atMs = Date.parse(leaf.at);
    const window = (windows.get(leaf.actor) ?? []).filter((earlier) => earlier.atMs > atMs - windowMs);
    window.push({ atMs, amount: Number(stored.get(leaf.records[0].id)?.amount ?? 0) });
    windows.set(leaf.actor, window);
    if (!(window.reduce((sum, { amount }) => sum + amount, 0) <= Number(maxima.get(active))))
      broken.limit = leaf;
  }
  return broken;
}

async function readSnapshot(databaseUrl: string, damage: string) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  try {
    await client.query(
      `BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL session_replication_role = replica; ${damage}`,
    );
    const rows = async (sql: string) => (await client.query(sql)).rows;
    return {
      leaves: (await rows('SELECT leaf FROM log_entries ORDER BY position')).map(({ leaf }) =>
        JSON.parse(leaf),
      ),
      records: await rows('SELECT id, data FROM records'),
      contracts: await rows('SELECT id, files::text AS text FROM contracts'),
    };
  } finally {
    await client.end();
  }
}
