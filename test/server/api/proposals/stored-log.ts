import { createHash } from 'node:crypto';
import pg from 'pg';
import { expect } from 'vitest';
import { query } from '../../../support/database.js';

const sha256 = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest();

/** RFC 6962 section 2.1, word for word. */
function treeHash(leaves) {
  if (leaves.length === 1) return sha256(Buffer.of(0), Buffer.from(leaves[0]));
  const split = 2 ** Math.floor(Math.log2(leaves.length - 1));
  return sha256(Buffer.of(1), treeHash(leaves.slice(0, split)), treeHash(leaves.slice(split)));
}

function frontierOf(leaves) {
  if (leaves.length === 0) return '';
  const complete = 2 ** Math.floor(Math.log2(leaves.length));
  return treeHash(leaves.slice(0, complete)).toString('hex') + frontierOf(leaves.slice(complete));
}

/** Checks that the log is gapless, in time order and the tree that its head says, and returns its leaves. */
export async function expectSoundLog(databaseUrl) {
  const [head] = await query(databaseUrl, 'SELECT size::int, frontier FROM log_head');
  const entries = await query(databaseUrl, 'SELECT position::int, leaf FROM log_entries ORDER BY position');
  expect(entries.map(({ position }) => position)).toEqual([...Array(head.size).keys()]);
  expect(head.frontier.toString('hex')).toBe(frontierOf(entries.map(({ leaf }) => leaf)));
  const leaves = entries.map(({ leaf }) => JSON.parse(leaf));
  const times = leaves.map(({ at }) => at);
  expect(times).toEqual(times.toSorted());
  return leaves;
}

export async function logSize(service) {
  return (await service.sql('SELECT count(*)::int FROM log_entries'))[0].count;
}

/** Takes the lock that every writer needs, as a busy replica would. */
export async function holdLogHead(service) {
  const client = new pg.Client(service.databaseUrl);
  await client.connect();
  await client.query('BEGIN; SELECT FROM log_head FOR UPDATE');
  const waiters = () =>
    service.sql(
      `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`,
    );
  return {
    untilAWriterWaits: () => expect.poll(waiters, { timeout: 5000 }).toHaveLength(1),
    release: () => client.end(),
  };
}

/** Sends the proposals while the writer waits for the lock, so that they all share its next batch. */
export async function inOneBatch(service, senders) {
  const lock = await holdLogHead(service);
  const replies = [service.propose(service.agent('first-in-line'), 'payment.create', {})];
  try {
    await lock.untilAWriterWaits();
    replies.push(...senders.map((send) => send()));
    const queueLength = async () =>
      Number(/^countersign_queue\S* (\d+)/m.exec((await service.call(null, 'GET', '/metrics')).text)?.[1]);
    await expect.poll(queueLength, { timeout: 5000 }).toBe(replies.length);
  } finally {
    await lock.release();
  }
  return (await Promise.all(replies)).slice(1);
}
