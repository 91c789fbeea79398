import { mkdtemp, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { tokenCommand } from '../../../src/cli/commands/token.js';
import { openLocalKey } from '../../../src/server/platform/identity/local-key.js';
import { createTokenVerifier } from '../../../src/server/platform/identity/token-verifier.js';
import type { JsonNumber } from '../../../src/core/values/json.js';
import { readIdentitySettings } from '../../../src/server/platform/settings/settings.js';
import { createLogger } from '../../../src/server/platform/telemetry/logger.js';
import { runCommand } from '../../support/command.js';
import { startIssuer } from '../../support/issuer.js';

let scratch: string;
let data: string;

beforeEach(async () => {
  scratch = await mkdtemp(join(tmpdir(), 'countersign-token-'));
  data = join(scratch, 'data');
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(scratch, { recursive: true });
});

const alice = ['--sub', 'alice', '--role', 'agent'];
const token = async (...args: string[]) =>
  (await runCommand(tokenCommand(), '--data', data, ...args)).trimEnd();
const verifierOf = (folder: string, env = {}) =>
  createTokenVerifier(readIdentitySettings(env), folder, createLogger('silent'));

test('a token made before the first start is accepted, with all its options', async () => {
  const jwt = await token(
    ...['--user', 'alice', '--role', 'a,b', '--role', 'c', '--agent', 'bot', '--expires', '15m'],
    ...['team=a=b', 'code=007', 'vip=true', 'caps=[9007199254740993]'].flatMap((claim) => ['--claim', claim]),
  );
  const identity = await (await verifierOf(data)).verify(jwt);
  expect(identity).toMatchObject({ subject: 'alice', roles: ['a', 'b', 'c'], agent: 'bot', local: true });
  expect(identity.claims).toMatchObject({ team: 'a=b', code: '007', vip: true });
  expect((identity.claims.caps as JsonNumber[])[0]?.text).toBe('9007199254740993');
  const { exp = 0, iat = 0 } = decodeJwt(jwt);
  expect(exp - iat).toBe(900);
});

test("a token made after the start is accepted, whatever a provider's claim paths would be", async () => {
  const verifier = await verifierOf(data, {
    COUNTERSIGN_ROLES_CLAIM: 'groups',
    COUNTERSIGN_USER_CLAIM: 'oid',
  });
  const printed = JSON.parse(await token(...alice, '--json')) as { token: string };
  expect(await verifier.verify(printed.token)).toMatchObject({ userName: 'alice', roles: ['agent'] });
});

test('another data folder and a service with a provider refuse it', async () => {
  const jwt = await token(...alice);
  await expect((await verifierOf(join(scratch, 'other'))).verify(jwt)).rejects.toThrow('the same --data');
  const issuer = await startIssuer();
  await expect((await verifierOf(data, issuer.env)).verify(jwt)).rejects.toMatchObject({
    code: 'invalid_token',
  });
  await issuer.close();
});

test('racing first uses agree on one private key', async () => {
  const keys = await Promise.all(Array.from({ length: 16 }, () => openLocalKey(data)));
  expect(new Set(keys.map((key) => key.export({ format: 'jwk' }).d)).size).toBe(1);
  expect(await readdir(data)).toEqual(['token-key.pem']);
  expect((await stat(join(data, 'token-key.pem'))).mode & 0o777).toBe(0o600);
});

test('a damaged key is reported, not replaced', async () => {
  await openLocalKey(data);
  await writeFile(join(data, 'token-key.pem'), '');
  await expect(token(...alice)).rejects.toMatchObject({ code: 'invalid_local_key' });
});

test('it refuses when a provider is configured', async () => {
  vi.stubEnv('COUNTERSIGN_ISSUER', 'https://id.example');
  await expect(token(...alice)).rejects.toThrow('COUNTERSIGN_ISSUER is set');
});

test.each([
  [['--role', 'agent'], '--sub alice'],
  [['--sub', 'alice'], '--role'],
  [['--sub', '', '--role', 'agent'], '1 to 256'],
  [[...alice, '--agent', ''], '1 to 256'],
  [[...alice, '--expires', '60'], 's, m, h or d'],
  [[...alice, '--expires', '99999d'], 's, m, h or d'],
  [[...alice, '--claim', 'team'], 'name=value'],
  [[...alice, '--claim', 'exp=1'], 'cannot be set'],
  [[...alice, '--claim', 'a="b","sub":"bob"'], 'must be JSON'],
])('%j is refused', async (args, reason) => {
  await expect(token(...args)).rejects.toThrow(reason);
});
