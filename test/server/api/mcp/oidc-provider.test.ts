import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  Client,
  ClientCredentialsProvider,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { decodeProtectedHeader } from 'jose';
import Provider from 'oidc-provider';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { keyLifetimeMs } from '../../../../src/server/platform/identity/signing-keys.js';
import { connectMcp } from '../../../support/mcp-clients.js';
import { startTestService, type TestService } from '../../../support/service.js';

const audience = 'countersign';
const credentials = { client_id: 'assistant', client_secret: 'test' };

let handle: ReturnType<Provider['callback']>;
const server = createServer((request, response) => void handle(request, response));
let issuer: string;
let service: TestService;

const newKey = (kid: string) => ({
  ...generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' }),
  kid,
});
const [oldKey, nextKey] = [newKey('old'), newKey('next')];

/** As an operator rotates: a restart with another list of keys, of which the first signs. */
function startProvider(...keys: ReturnType<typeof newKey>[]) {
  handle = new Provider(issuer, {
    jwks: { keys },
    clients: [{ ...credentials, grant_types: ['client_credentials'], redirect_uris: [], response_types: [] }],
    extraTokenClaims: () => ({ roles: ['agent'] }),
    ttl: { ClientCredentials: 86_400 },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_context, resource) => ({
          scope: '',
          accessTokenFormat: 'jwt',
          audience: resource === `${service.url}/mcp` ? audience : resource,
        }),
      },
    },
  }).callback();
}

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  service = await startTestService({
    env: { COUNTERSIGN_ISSUER: issuer, COUNTERSIGN_AUDIENCE: audience },
    contract: `
roles: { agent: { kind: agent, grants: { note.create: true } } }
entities: { note: { fields: { count: { type: integer } } } }
`,
  });
  startProvider(oldKey);
});
afterAll(async () => {
  await service.close();
  server.close().closeAllConnections();
});

async function issue(resource = `${service.url}/mcp`) {
  const response = await fetch(`${issuer}/token`, {
    method: 'POST',
    headers: { authorization: `Basic ${btoa(`${credentials.client_id}:${credentials.client_secret}`)}` },
    body: new URLSearchParams({ grant_type: 'client_credentials', resource }),
  });
  return ((await response.json()) as { access_token: string }).access_token;
}

async function expectAccepted(token: string) {
  expect((await service.propose(token, 'note.create', { count: 1 })).body.outcome).toBe('allowed');
  const { call, close } = await connectMcp('2.x on 2026-07-28', 'http', service.url, token);
  expect((await call('note_create', { count: 1 })).structuredContent.outcome).toBe('allowed');
  await close();
}

async function expectRefused(token: string) {
  for (const path of ['/v1/proposals', '/mcp'])
    expect((await service.call(token, 'POST', path, {})).body.code).toBe('invalid_token');
}

it('lets the official client find the provider and get its own token', async () => {
  const authProvider = new ClientCredentialsProvider({
    clientId: credentials.client_id,
    clientSecret: credentials.client_secret,
    expectedIssuer: issuer,
  });
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', service.url), { authProvider }));
  expect(await client.callTool({ name: 'note_create', arguments: { count: 1 } })).toMatchObject({
    structuredContent: { outcome: 'allowed' },
  });
});

it('refuses a token for another resource', async () => {
  await expectRefused(await issue('https://other.example'));
});

it('follows a key rotation over HTTP and MCP', async () => {
  const before = await issue();
  await expectAccepted(before);

  startProvider(nextKey, oldKey);
  const after = await issue();
  expect([before, after].map((token) => decodeProtectedHeader(token).kid)).toEqual(['old', 'next']);
  await expectAccepted(after);
  await expectAccepted(before);

  startProvider(nextKey);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + keyLifetimeMs, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await expectRefused(before);
  await expectAccepted(after);
});
