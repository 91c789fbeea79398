import { randomUUID } from 'node:crypto';
import { denialRowsOf } from '../dist/core/log/denial-rows.js';
import { Frontier } from '../dist/core/log/merkle.js';
import { Commit } from '../dist/store/transaction/commit.js';
import { EntryRows } from '../dist/store/transaction/entry-rows.js';

const batchEntries = 50_000;

/** Grows the log to `size` with copies of `samples`, each with its own id and time, true hashes and denial rows. */
export async function growLog(database, { contract, samples }, size) {
  const head = await database.one('SELECT size::int, frontier, at FROM log_head');
  const tree = new Frontier(head.size, head.frontier);
  let atMs = head.at.getTime();
  while (tree.size < size) {
    const rows = new Commit();
    const entries = new EntryRows(rows, tree);
    for (const end = Math.min(size, tree.size + batchEntries); tree.size < end;) {
      const [position, decision, at] = [tree.size, randomUUID(), new Date(++atMs).toISOString()];
      const leaf = { ...samples[position % samples.length], decision, at };
      const proposer = { id: leaf.actor, agent: leaf.agent, kind: leaf.kind };
      entries.append(leaf, at, { contract, proposer });
      for (const row of denialRowsOf(leaf, position)) rows.add('denials', row);
      for (const { field, hashes } of leaf.values ?? [])
        for (const hash of hashes) rows.add('refusedValues', { hash, position, field });
    }
    const { text, values } = rows.statement();
    await database.query(text, values);
    await database.query('UPDATE log_head SET size = $1, frontier = $2, at = $3', [
      tree.size,
      tree.toBytes(),
      new Date(atMs),
    ]);
  }
  await database.query('ANALYZE log_rows, denials, refused_values');
}
