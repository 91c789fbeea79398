import { readFile } from 'node:fs/promises';
import net from 'node:net';
import { fileURLToPath } from 'node:url';
import { vi } from 'vitest';
import {
  contractPort,
  otherSystemEnv,
  startOtherSystem,
} from '../../scripts/release-fixture/other-system.js';
import { createTestDatabase, query } from '../support/database.js';
import { installMovableClock } from '../support/movable-clock.js';
import { startTestService, type TestServiceOptions } from '../support/service.js';

export const releasedFile = (name: string) => fileURLToPath(new URL(`0.1.0/${name}`, import.meta.url));

/** The ids, keys and answers that scripts/release-fixture/save.js noted. */
export const saved = JSON.parse(await readFile(releasedFile('saved.json'), 'utf8'));

/** A database as the release left it. With `restored`, it is a dump of one, restored somewhere else. */
export async function releasedDatabase({ restored = false, url = '' } = {}): Promise<string> {
  url ||= (await createTestDatabase()).url;
  await query(url, await readFile(releasedFile('database.sql'), 'utf8'));
  if (restored) return url;
  // The release tells a restore by this comment, which names where the table is.
  const [{ place }] = await query(
    url,
    `SELECT concat_ws('/', system_identifier, oid, 'public.calls'::regclass::oid) AS place
     FROM pg_control_system(), pg_database WHERE datname = current_database()`,
  );
  await query(url, `COMMENT ON TABLE public.calls IS '${place}'`);
  return url;
}

export type Upgraded = Awaited<ReturnType<typeof upgrade>>;

/**
 * Today's service on a released database, a minute after it was saved: the clocks of this process and of
 * that database are set back until `close`. Pass `databaseUrl` to change the database first.
 */
export async function upgrade(options: TestServiceOptions = {}) {
  const databaseUrl = options.databaseUrl ?? (await releasedDatabase());
  const thenMs = Date.parse(saved.savedAt) + 60_000;
  const setClockLag = await installMovableClock(databaseUrl);
  await setClockLag(`${Date.now() - thenMs} milliseconds`);
  vi.useFakeTimers({ toFake: ['Date'], now: thenMs, shouldAdvanceTime: true });

  // The stored contracts name a port, which tests that run side by side cannot all listen on.
  const other = await startOtherSystem(0);
  const { connect } = net;
  const redirect = vi
    .spyOn(net, 'connect')
    .mockImplementation((to, ...rest) =>
      connect(Number(to.port) === contractPort ? { ...to, port: other.port } : to, ...rest),
    );
  function restore() {
    redirect.mockRestore();
    other.close();
    vi.useRealTimers();
  }

  const service = await startTestService({
    contract: releasedContract,
    ...options,
    databaseUrl,
    env: { COUNTERSIGN_MASTER_KEY: saved.masterKey, ...otherSystemEnv, ...options.env },
  }).catch((error) => {
    restore();
    throw error;
  });
  return {
    ...service,
    other,
    person: (role: string) => service.token(`${role}-1`, role, { client_id: 'console' }),
    close: () => service.close().finally(restore),
  };
}

/** The text of the active contract. */
export const releasedContract = await readFile(
  new URL('../../scripts/release-fixture/contract.yaml', import.meta.url),
  'utf8',
);
