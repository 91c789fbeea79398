import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startCluster } from '../../../../src/store/cluster/cluster.js';
import { clusterDirOf } from '../../../../src/store/data-dir.js';
import { query } from '../../../support/database.js';
import { startIssuer } from '../../../support/issuer.js';
import { spawnServe } from '../../../support/serve.js';
import { paymentsBoundOnlyByCap, times } from './payments.js';
import { expectSoundLog } from './stored-log.js';

const connections = 16;
const paymentsBeforeCrash = 300;
const cap = 1_000_000;

let contractDir;
let dataDir;
let issuer;
let child;
let url;

async function serve() {
  child = spawnServe(['--contracts', contractDir, '--data', dataDir, '--port', '0'], issuer.env);
  url = await child.listening();
}

async function propose(token, action, input, headers = {}) {
  const response = await fetch(`${url}/v1/proposals`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ action, input }),
  });
  return { status: response.status, body: await response.json() };
}

async function killServiceAndDatabase() {
  const postmaster = parseInt(await readFile(join(clusterDirOf(dataDir), 'postmaster.pid'), 'utf8'));
  const killed = child.kill('SIGKILL');
  process.kill(postmaster, 'SIGKILL');
  await killed;
}

async function readStored(quote) {
  const cluster = await startCluster(dataDir);
  try {
    const payments = await query(cluster.url, `SELECT id FROM records WHERE data->>'quote' = $1`, [quote]);
    return { ids: payments.map(({ id }) => id).sort(), leaves: await expectSoundLog(cluster.url) };
  } finally {
    await cluster.stop();
  }
}

beforeAll(async () => {
  dataDir = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  contractDir = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  await writeFile(join(contractDir, 'payments.yaml'), paymentsBoundOnlyByCap());
  issuer = await startIssuer();
  await serve();
});
afterAll(async () => {
  // Joining first means that the cluster is stopped even if a failed test left no service to do it.
  const cluster = await startCluster(dataDir);
  await child.kill('SIGTERM');
  await cluster.stop();
  await issuer.close();
  await rm(dataDir, { recursive: true });
  await rm(contractDir, { recursive: true });
});

it('keeps every acknowledged payment after kill -9 of the service and its private cluster', async () => {
  const user = 'alice';
  const created = await propose(issuer.token('erp', 'backoffice'), 'quote.create', { customer: user, cap });
  const quote = created.body.records[0].id;
  const token = issuer.token(user, 'agent');
  const pay = (key, amount = 1) =>
    propose(token, 'payment.create', { quote, amount }, { 'idempotency-key': key });

  const acknowledged = [];
  let crashed;
  const unansweredKeys = await times(connections, async (connection) => {
    for (let count = 0; ; count++) {
      const key = `${connection}-${count}`;
      const reply = await pay(key).catch((error) => {
        if (!crashed) throw error;
      });
      if (!reply) return key;
      expect(reply.status).toBe(200);
      if (acknowledged.push(reply.body) === paymentsBeforeCrash) crashed = killServiceAndDatabase();
    }
  });
  await crashed;
  await serve();

  const { ids, leaves } = await readStored(quote);
  const logged = new Map(
    leaves.filter(({ actor }) => actor === user).map(({ decision, records }) => [decision, records[0].id]),
  );
  expect(acknowledged.filter(({ id, records }) => logged.get(id) !== records[0].id)).toEqual([]);
  expect(ids).toEqual([...logged.values()].sort());

  // Whether or not a request that got no answer was committed, its retry leaves exactly one payment.
  for (const key of unansweredKeys) expect((await pay(key)).status).toBe(200);
  const paid = acknowledged.length + unansweredKeys.length;
  expect((await readStored(quote)).ids).toHaveLength(paid);
  expect((await pay('too-much', cap - paid + 1)).status).toBe(403);
  expect((await pay('the-rest', cap - paid)).status).toBe(200);
});
