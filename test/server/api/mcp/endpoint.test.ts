import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { maxBodyBytes } from '../../../../src/server/platform/limits.js';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import type { ListedTool, ToolResult } from '../../../support/mcp-clients.js';
import { startTestService, type TestService } from '../../../support/service.js';

const long = 'e'.repeat(63);
const contract = `
roles:
  agent:
    kind: agent
    grants:
      note.create: true
      note.read: true
      note.update: { fields: [count, unset] }
      note.delete: true
      note_get: true
      proposal_status: true
      ${long}a.create: true
      ${long}b.create: true
  admin: { kind: human, grants: { vault.create: true, vault.read: true, audit.read: true } }
entities:
  note:
    fields:
      count: { type: integer, max: 9007199254740993 }
      unset: { type: boolean, optional: true }
  vault: { fields: { code: { type: string } } }
  ${long}a: { fields: { on: { type: boolean } } }
  ${long}b: { fields: { on: { type: boolean } } }
limits:
  deletes: { count: [note.delete], per: actor.user_name, max: 20, window: 1h }
actions:
  note_get: { effects: [{ create: note, set: { count: 1 } }] }
  proposal_status: { effects: [{ create: note, set: { count: 2 } }] }
`;
const publicUrl = 'https://countersign.example';
const accept = 'application/json, text/event-stream';
const envelope = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

let service: TestService;
let agent: string;
let admin: string;

beforeAll(async () => {
  const env = { COUNTERSIGN_PUBLIC_URL: `${publicUrl}/`, COUNTERSIGN_MCP_ORIGINS: 'https://chat.example' };
  service = await startTestService({ contract, env });
  agent = service.agent('alice');
  admin = service.token('root', 'admin', { client_id: 'console' });
});
afterAll(() => service.close());

interface Answer {
  result: ToolResult & { tools: ListedTool[] };
  error?: object;
  code?: string;
}

describe.each(['2026-07-28', '2025-11-25', '2025-06-18', '2025-03-26'])('on %s', (revision) => {
  const isModern = revision === '2026-07-28';
  /** `args` is JSON text. */
  function send(method: string, name = '', args = '{}', { token = agent, meta = {}, headers = {} } = {}) {
    const _meta = JSON.stringify({ ...(isModern && envelope), ...meta });
    const call = name && `"name":"${name}","arguments":${args},`;
    const body = `{"jsonrpc":"2.0","id":1,"method":"${method}","params":{${call}"_meta":${_meta}}}`;
    return service.call<Answer>(token, 'POST', '/mcp', body, {
      accept,
      'mcp-protocol-version': revision,
      ...(isModern && { 'mcp-method': method, ...(name && { 'mcp-name': name }) }),
      ...headers,
    });
  }
  const call = async (name: string, args: string, options = {}) =>
    (await send('tools/call', name, args, options)).body.result;

  it('keeps numbers exact in arguments, results and schemas', async () => {
    const { text, body } = await send('tools/call', 'note_create', '{"count":9007199254740993}');
    expect(text).toContain('"data":{"count":9007199254740993}');
    expect(body.result.content[0]?.text).toContain('"count":9007199254740993');
    expect((await send('tools/list')).text).toContain('"maximum":9007199254740993');
    expect((await call('note_create', '{"count":1.0000000000000000001}')).isError).toBe(true);
    expect((await call('note_list', '{"count":9007199254740992}')).structuredContent.items).toEqual([]);
  });

  it('refuses a duplicate key', async () => {
    expect(await send('tools/call', 'note_create', '{"count":1,"count":1}')).toMatchObject({
      status: 400,
      body: { code: 'duplicate_key' },
    });
  });

  it.each([
    ['note_create', '{"count":1,"__proto__":{}}', 'unknown_field'],
    ['note_create', '{"count":1,"id":"mine"}', 'unknown_field'],
    ['note_create', '{"count":"many"}', 'type'],
    ['vault_create', '{"code":"x"}', 'grant'],
    ['vault_update', '{"id":7}', 'grant'],
    ['vault_list', '{}', 'grant'],
    ['no_such_tool', '{}', 'grant'],
  ])('denies and logs %s %s', async (name, args, rule) => {
    const { isError, structuredContent } = await call(name, args);
    expect(isError).toBe(true);
    const rows = await service.call(admin, 'GET', `/v1/denials?decision=${structuredContent.id}`);
    expect(rows.body.items).toMatchObject([{ rule, actor: 'alice' }]);
  });

  it("counts only the agent roles of a person's token", async () => {
    expect((await call('vault_create', '{"code":"x"}', { token: admin })).isError).toBe(true);
    const { tools } = (await send('tools/list', '', '', { token: admin })).body.result;
    expect(tools.map(({ name }) => name)).toEqual(['proposal_status']);
    expect((await service.propose(admin, 'vault.create', { code: 'x' })).status).toBe(200);
  });

  it('takes an idempotency key from _meta or the header, and never from the id', async () => {
    const idOf = async (options: object) =>
      (await call('note_create', '{"count":5}', options)).structuredContent.id;
    const meta = { 'countersign/idempotency-key': revision };
    const first = await idOf({ meta });
    expect(await idOf({ meta })).toBe(first);
    expect(await idOf({ headers: { 'idempotency-key': revision } })).toBe(first);
    expect(await idOf({})).not.toBe(await idOf({}));
    expect((await call('note_create', '{"count":6}', { meta })).content[0]?.text).toContain(
      'idempotency_key_reused',
    );
  });

  it('gives clashing and long names a tool each', async () => {
    const names = (await send('tools/list')).body.result.tools.map(({ name }) => name);
    expect(new Set(names).size).toBe(10);
    expect(names.filter((name) => !/^[\w-]{1,64}$/.test(name))).toEqual([]);
    const actionOf = async (name: string) => (await call(name, '{}')).structuredContent.action;
    const suffixed = names.filter((name) => name.includes('-') && !name.startsWith('note_get'));
    expect(await Promise.all(['note_get', ...suffixed].map(actionOf))).toEqual([
      'note_get',
      'proposal_status',
      `${long}a.create`,
      `${long}b.create`,
    ]);
  });

  it('updates and deletes by id, beside a field named unset', async () => {
    const id = (await call('note_create', '{"count":1}')).structuredContent.records[0]?.id;
    const update = async (args: object) =>
      (await call('note_update', JSON.stringify({ id, ...args }))).structuredContent.records[0]?.data;
    expect(await update({ unset: true })).toEqual({ count: 1, unset: true });
    expect(await update({ _unset: ['unset'] })).toEqual({ count: 1 });
    expect((await call('note_delete', JSON.stringify({ id }))).structuredContent.outcome).toBe('allowed');
    expect((await call('note_list', JSON.stringify({ id }))).structuredContent.items).toEqual([]);
  });

  it.each([
    ['note_list', '{"cont":1}', 'invalid_query'],
    ['note_list', '{"count":[1]}', 'invalid_arguments'],
    ['note_update', '{"id":true}', 'invalid_arguments'],
    ['proposal_status', '{"id":"\\u0000"}', 'not_found'],
    ['proposal_status', '{"id":"x","wait":61}', 'invalid_query'],
  ])('explains %s %s', async (name, args, code) => {
    const { isError, content } = await call(name, args);
    expect([isError, JSON.parse(content[0]?.text ?? '')]).toMatchObject([true, { code }]);
  });

  if (isModern)
    it('is discovered, marks its list private and holds no stream open', async () => {
      expect((await send('server/discover')).body.result).toMatchObject({ supportedVersions: [revision] });
      expect((await send('tools/list')).body.result).toMatchObject({ cacheScope: 'private' });
      expect((await send('subscriptions/listen')).body.error).toBeDefined();
    });
});

describe('over HTTP', () => {
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
  const metadataPath = '/.well-known/oauth-protected-resource';

  it('gives each call of a batch its own arguments', async () => {
    const batch = [11, 12].map((count) => ({
      jsonrpc: '2.0',
      id: count,
      method: 'tools/call',
      params: { name: 'note_create', arguments: { count } },
    }));
    const { body } = await service.call<Answer[]>(agent, 'POST', '/mcp', batch, { accept });
    expect(body.map(({ result }) => result.structuredContent.records[0]?.data.count)).toEqual([11, 12]);
  });

  it('challenges before it reads the body', async () => {
    const challenge = `Bearer resource_metadata="${publicUrl}${metadataPath}/mcp"`;
    const challengeTo = async (token: string | null) =>
      (await service.call(token, 'POST', '/mcp', '{')).headers.get('www-authenticate');
    expect(await challengeTo(null)).toBe(challenge);
    expect(await challengeTo('a.b.c')).toBe(`${challenge}, error="invalid_token"`);
  });

  it.each(['', '/mcp'])('describes the resource "%s" whatever the Host header says', async (suffix) => {
    const document = await new Promise((resolve, reject) => {
      request(service.url + metadataPath + suffix, { headers: { host: 'other.example' } }, (response) => {
        resolve(json(response));
      })
        .on('error', reject)
        .end();
    });
    expect(document).toMatchObject({
      resource: publicUrl + suffix,
      authorization_servers: [service.issuer.url],
    });
  });

  it.each([
    [publicUrl, 200],
    ['https://chat.example', 200],
    ['https://chat.example:8443', 403],
    ['http://countersign.example', 403],
    ['null', 403],
    ['', 403],
  ])('answers the Origin "%s" with %i', async (origin, status) => {
    expect((await service.call(agent, 'POST', '/mcp', ping, { accept, origin })).status).toBe(status);
    expect((await service.call(null, 'POST', '/mcp', ping, { accept, origin })).status).toBe(
      status === 200 ? 401 : 403,
    );
    const preflight = await service.call(null, 'OPTIONS', '/mcp', undefined, { origin });
    expect([preflight.status, preflight.headers.get('access-control-allow-origin')]).toEqual(
      status === 200 ? [204, origin] : [403, null],
    );
  });

  it('keeps no session, offers no stream and limits the body', async () => {
    expect((await service.call(agent, 'POST', '/mcp', ping, { accept })).headers.has('mcp-session-id')).toBe(
      false,
    );
    expect((await service.call(agent, 'GET', '/mcp')).status).toBe(405);
    expect((await service.call(agent, 'POST', '/mcp', ' '.repeat(maxBodyBytes + 1))).status).toBe(413);
    for (const body of [undefined, 'null', '[]', '7', '{}'])
      expect((await service.call(agent, 'POST', '/mcp', body, { accept })).status).toBeOneOf([400, 415]);
  });
});

it.each([
  ['COUNTERSIGN_PUBLIC_URL', 'countersign.example'],
  ['COUNTERSIGN_PUBLIC_URL', 'https://countersign.example/mcp'],
  ['COUNTERSIGN_PUBLIC_URL', 'https://user:password@countersign.example'],
  ['COUNTERSIGN_MCP_ORIGINS', 'https://*.example'],
])('refuses %s=%s', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(name);
});
