import { randomUUID } from 'node:crypto';
import { chmod, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { denialRowsOf } from '../dist/core/log/denial-rows.js';
import { Frontier } from '../dist/core/log/merkle.js';
import { Commit } from '../dist/store/transaction/commit.js';
import { EntryRows } from '../dist/store/transaction/entry-rows.js';

const batchEntries = 50_000;

const csvCell = (value) => (value === null ? '' : `"${String(value).replaceAll('"', '""')}"`);

/** The server reads the file itself, which the private cluster's owner may ask of it. */
async function copy(database, folder, table, rows) {
  if (rows.length === 0) return;
  const file = join(folder, `${table}.csv`);
  await writeFile(file, rows.map((row) => `${Object.values(row).map(csvCell).join(',')}\n`).join(''));
  await chmod(file, 0o644);
  const columns = Object.keys(rows[0]).join(', ');
  await database.query(`COPY ${table} (${columns}) FROM '${file.replaceAll("'", "''")}' (FORMAT csv)`);
  await rm(file);
}

/** Grows the log to `size` with copies of `samples`, each with its own id and time, true hashes and denial rows. */
export async function growLog(database, folder, { contract, samples }, size) {
  const head = await database.one('SELECT size::int, frontier, at FROM log_head');
  const tree = new Frontier(head.size, head.frontier);
  let atMs = head.at.getTime();
  while (tree.size < size) {
    const [rows, denials] = [new Commit(), []];
    const entries = new EntryRows(rows, tree);
    for (const end = Math.min(size, tree.size + batchEntries); tree.size < end;) {
      const [position, decision, at] = [tree.size, randomUUID(), new Date(++atMs).toISOString()];
      const leaf = { ...samples[position % samples.length], decision, at };
      const proposer = { id: leaf.actor, agent: leaf.agent, kind: leaf.kind };
      denials.push(...denialRowsOf(leaf, entries.append(leaf, at, { contract, proposer })));
    }
    const { text, values } = rows.statement();
    await database.query(text, values);
    await copy(database, folder, 'denials', denials);
    await database.query('UPDATE log_head SET size = $1, frontier = $2, at = $3', [
      tree.size,
      tree.toBytes(),
      new Date(atMs),
    ]);
  }
  await database.query('ANALYZE log_rows, denials');
}
