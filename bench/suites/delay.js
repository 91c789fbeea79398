import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startBaseline } from '../contenders/baseline.js';
import { startCountersign } from '../contenders/countersign.js';
import { withClient } from '../database.js';
import { applyLoad } from '../load.js';
import { figure } from '../report.js';
import { startRig } from '../rig.js';
import { freePort, startProcess } from '../server-process.js';
import { quantile } from '../summary.js';

const delayMs = 1;
const pingPauseMs = 5;

/** Resolves to the database's URL by way of the proxy. */
async function startProxy(rig) {
  const url = new URL(rig.database.url);
  const socketPath = join(url.searchParams.get('host'), `.s.PGSQL.${url.port}`);
  url.searchParams.delete('host');
  url.host = `127.0.0.1:${await freePort()}`;
  await startProcess({
    ...rig.processNamed('delay-proxy'),
    command: process.execPath,
    args: [join(import.meta.dirname, '../delay-proxy.js'), url.port, socketPath, delayMs],
    env: {},
    isReady: () => withClient(url.href, () => true).catch(() => false),
  });
  return url.href;
}

/** The median time of an empty query through the proxy, less that of one sent directly. */
function addedRoundTripMs(directUrl, proxiedUrl, seconds) {
  async function ping(clients) {
    const times = clients.map(() => []);
    for (const endMs = performance.now() + seconds * 1000; performance.now() < endMs;) {
      for (const [index, client] of clients.entries()) {
        await sleep(pingPauseMs);
        const startMs = performance.now();
        await client.query('SELECT 1');
        times[index].push(performance.now() - startMs);
      }
    }
    return quantile(times[1], 0.5) - quantile(times[0], 0.5);
  }
  return withClient(directUrl, (direct) => withClient(proxiedUrl, (proxied) => ping([direct, proxied])));
}

export async function run(context) {
  const { seconds } = context.options;
  const rig = await startRig(context);
  const databaseUrl = await startProxy(rig);
  const direct = await startCountersign(rig, 'countersign');
  const delayed = await startCountersign(rig, `countersign +${delayMs} ms`, { databaseUrl });
  const baseline = await startBaseline(rig, `baseline +${delayMs} ms`, { databaseUrl });
  const load = rig.loadOf('allowed', 'delay');
  const runs = await rig.compare([direct, delayed, baseline], [load]);

  const added = () => addedRoundTripMs(rig.database.url, databaseUrl, seconds);
  const idleMs = await added();
  const [loadedMs] = await Promise.all([added(), applyLoad({ port: delayed.port, ...load, seconds })]);
  return {
    runs,
    notes: [
      `delay: the proxy added ${figure(idleMs)} ms to a round trip when idle, and ${figure(loadedMs)} ms under load.`,
    ],
    details: { addedRoundTrip: { idleMs, loadedMs } },
  };
}
