import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { loadContract } from '../../src/cli/contract-folder.js';
import { connect } from '../../src/cli/connect.js';
import { startService, type Service } from '../../src/service.js';
import { readSettings } from '../../src/server/platform/settings/settings.js';
import { createTestDatabase } from '../support/database.js';
import { paymentsFolder, testMasterKey } from '../support/service.js';

let data: string;
let service: Service;

beforeAll(async () => {
  data = await mkdtemp(join(tmpdir(), 'countersign-client-'));
  const settings = readSettings({
    DATABASE_URL: (await createTestDatabase()).url,
    COUNTERSIGN_MASTER_KEY: testMasterKey,
    COUNTERSIGN_LOG_LEVEL: 'silent',
  });
  const contract = await loadContract(paymentsFolder);
  service = await startService({ contract, dataDir: data, host: '127.0.0.1', port: 0, settings });
});

afterAll(async () => {
  await service.close();
  await rm(data, { recursive: true });
});

const clientWith = (options: object) => connect({ url: service.url, role: 'auditor', data, ...options });

test('with no token it signs its own, for the role asked', async () => {
  expect(await (await clientWith({})).request('GET', '/v1/denials')).toEqual({
    items: [],
    next_cursor: null,
  });
  const asAgent = await clientWith({ role: 'agent' });
  await expect(asAgent.request('GET', '/v1/denials')).rejects.toMatchObject({ code: 'forbidden' });
});

test.each([
  [{ url: 'https://countersign.example' }, 'only for a service on loopback'],
  [{ url: 'localhost:8787' }, '--url must be'],
  [{ data: 'no-such-folder' }, 'no local key in no-such-folder'],
  [{ token: 'secret\ntext' }, /^The token is not a JWT\.$/],
])('%j is refused before anything is sent', async (options, reason) => {
  await expect(clientWith(options)).rejects.toThrow(reason);
});

test('a service that has stopped is named', async () => {
  const client = await clientWith({});
  await service.close();
  await expect(client.request('GET', '/v1/denials')).rejects.toThrow(`No answer from ${service.url}`);
});
