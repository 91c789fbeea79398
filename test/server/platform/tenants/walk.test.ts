/** Two tenants have the same users and roles. One uses every route and tool with the other's ids. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import { systemGrants } from '../../../../src/core/contract/sections/system-grants.js';
import { startTestService, type TestService } from '../../../support/service.js';
import { company, schemaOf, tenantEnv } from './company.js';

const contract = `
roles:
  agent: { kind: agent, grants: { payment.create: true, payment.read: true, payment.update: { fields: [amount] }, payment.delete: true, ticket: true, find: true } }
  admin: { kind: human, grants: { payment.*: true, ${systemGrants.map((grant) => `${grant}: true`).join(', ')} } }
entities:
  payment:
    fields: { amount: { type: currency, min: 0 }, memo: { type: string, max_length: 50 } }
    checks: { large: { assert: amount <= 100, effect: confirm, approvers: admin } }
connectors:
  desk: { type: http, operations: { open: { method: POST, path: /tickets, input: { title: string } } } }
actions:
  ticket: { input: { title: string }, effects: [{ call: desk.open, with: { title: title } }] }
queries:
  find: { from: payment, input: { memo: string }, where: record.memo == memo, limit: 10, fields: [memo] }
limits:
  tickets: { count: [ticket, payment.delete], per: actor.user_name, max: 100, window: 1h }
`;
const secret = 'only-acme-knows';
const files = [{ path: 'c.yaml', text: contract }];

let service: TestService;
let ids: string[];
let untouched: unknown;

/** What a route needs beside an id. One that is missing here answers 400, which fails the walk. */
const queryOf: Record<string, string> = {
  '/v1/activity': 'actor=alice',
  '/v1/activity/totals': 'actor=alice',
  '/v1/audit/proofs/inclusion': 'index=0',
  '/v1/audit/proofs/consistency': 'from=1',
  '/v1/denials/counts': 'by=actor',
};
const bodiesOf = (id: string): Record<string, object[]> => ({
  '/v1/proposals': [
    { action: 'payment.update', id, input: { amount: 1 } },
    { action: 'payment.delete', id },
  ],
  '/v1/undo': [{ decision: id }, { actor: 'alice' }],
  '/v1/erasures': [{ entity: 'payment', id }, { user: 'alice' }],
  '/v1/replays': [{ files, since: '2020-01-01T00:00:00Z' }],
  '/v1/queries/{name}': [{ input: { memo: secret } }],
  '/v1/denials/search': [{ value: secret }],
  '/v1/conversations': [{ token: company(service, 'acme').agent }],
  '/v1/conversations/{id}/messages': [{ source: 'user', text: 'hello' }],
  '/v1/calls/{id}/settle': [{ state: 'failed' }],
  '/v1/imports/{entity}': [{ rows: [], dry_run: true }],
  '/v1/freezes': [{ actor: 'nobody' }],
  '/v1/contracts': [{ files }],
  '/v1/playground': [{ files: [{ path: 'c.yaml', text: 'roles: {}' }] }],
  '/v1/screen': [{ source: 'user', text: 'hello' }],
  '/v1/documents': [{ text: 'hello' }],
});

/** Every row of acme and of the home tenant, but for what their own tasks write. */
async function stored() {
  return service.sql(
    `SELECT table_schema, table_name, query_to_xml(format('SELECT t::text FROM %I.%I t ORDER BY 1', table_schema, table_name), false, false, '')::text
     FROM information_schema.tables WHERE table_schema IN ('countersign', $1) AND table_name !~ '^tenant|tall|log_place' ORDER BY 1, 2`,
    [JSON.parse(await schemaOf(service, 'acme'))],
  );
}

beforeAll(async () => {
  service = await startTestService({ contract, env: tenantEnv });
  const acme = company(service, 'acme');
  const opened = await acme.call('POST', '/v1/conversations', { token: acme.agent });
  await acme.call('POST', `/v1/conversations/${opened.body.id}/messages`, { source: 'user', text: secret });
  const pay = async (amount: number) =>
    (await service.propose(opened.body.handle as string, 'payment.create', { amount, memo: secret })).body;
  const [allowed, held, denied] = [await pay(1), await pay(150), await pay(-1)];
  const ticket = (await service.propose(acme.agent, 'ticket', { title: secret })).body;
  const [call] = ticket.calls as { id: string }[];
  const chunk = (await acme.call('POST', '/v1/documents', { text: secret, reference: secret })).body;
  const freeze = (await acme.call('POST', '/v1/freezes', { agent: secret })).body.freeze as { id: string };
  expect([allowed, held, denied].map(({ outcome }) => outcome)).toEqual(['allowed', 'pending', 'denied']);
  ids = [opened.body, allowed, allowed.records[0], held, denied, ticket, call, chunk, freeze].map(
    (each) => each?.id ?? '',
  );
  expect(ids).not.toContain('');
  // The connector has no address, so the call is left for a person.
  await acme.call('GET', `/v1/proposals/${ticket.id}?wait=2`);
  await service.sql(`UPDATE ${await schemaOf(service, 'acme')}.calls SET state = 'unknown', lease = NULL`);
  untouched = await stored();
});
afterAll(() => service.close());

/** What of acme's is in an answer, beside the id that was sent. */
const shown = (text: string, sent?: string) =>
  [secret, ...ids].filter((each) => each !== sent && text.includes(each));

async function walk(org: string, methods: string[]) {
  const { agent, admin } = company(service, org);
  const { paths } = (await service.call<{ paths: Record<string, object> }>(null, 'GET', '/openapi.json'))
    .body;
  const [showing, unreached] = [new Set<string>(), [] as string[]];
  const sent = new Set<string>();
  for (const method of methods) {
    for (const [path, operations] of Object.entries(paths)) {
      if (!path.startsWith('/v1/') || !(method.toLowerCase() in operations)) continue;
      const statuses = [];
      for (const id of ids) {
        const url = `${path
          .replace('{entity}', 'payment')
          .replace('{name}', path.includes('tenants') ? 'acme' : 'find')
          .replace(/\{\w+\}/g, id)}?${queryOf[path] ?? ''}`;
        for (const body of (method === 'POST' && bodiesOf(id)[path]) || [undefined]) {
          const request = JSON.stringify([method, url, body]);
          if (sent.has(request)) continue;
          sent.add(request);
          for (const token of [admin, agent]) {
            const headers = {
              authorization: `Bearer ${token}`,
              ...(body && { 'content-type': 'application/json' }),
            };
            const response = await fetch(service.url + url, { method, headers, body: JSON.stringify(body) });
            const [status, text] = [response.status, await response.text()];
            if (token === admin) statuses.push(status);
            if (shown(text, request.includes(id) ? id : undefined).length > 0)
              showing.add(`${method} ${path}`);
          }
        }
      }
      if (statuses.every((status) => status === 400) || statuses.includes(500))
        unreached.push(`${method} ${path}`);
    }
  }
  return { showing: [...showing], unreached };
}

async function mcp(org: string, method: string, params?: object) {
  const headers = { accept: 'application/json, text/event-stream' };
  const message = { jsonrpc: '2.0', id: 1, method, params };
  return service.call<{ result: { tools: { name: string }[] } }>(
    company(service, org).agent,
    'POST',
    '/mcp',
    message,
    headers,
  );
}

test("the walk does find acme's data with acme's own tokens", async () => {
  expect((await walk('acme', ['GET'])).showing).toEqual(
    expect.arrayContaining(
      [
        'records/{entity}',
        'changes',
        'denials',
        'approvals',
        'calls',
        'freezes',
        'conversations',
        'activity',
      ].map((path) => `GET /v1/${path}`),
    ),
  );
  expect(shown((await mcp('acme', 'tools/call', { name: 'payment_list', arguments: {} })).text)).toContain(
    secret,
  );
});

test("no route shows or changes another tenant's data", async () => {
  // The chat proxy takes no id, and only a handle, which names its own tenant.
  expect(await walk('globex', ['GET', 'POST', 'DELETE'])).toEqual({
    showing: [],
    unreached: ['POST /v1/chat/completions', 'POST /v1/responses', 'POST /v1/messages'],
  });
  expect(await stored()).toEqual(untouched);
});

test("no MCP tool shows or changes another tenant's data", async () => {
  const { tools } = (await mcp('initech', 'tools/list')).body.result;
  expect(tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['payment_list', 'payment_delete', 'find', 'proposal_status']),
  );
  for (const { name } of tools) {
    const inputs =
      name === 'find' ? [{ memo: secret }] : [{}, ...ids.flatMap((id) => [{ id }, { id, amount: 1 }])];
    for (const input of inputs) {
      const { status, text } = await mcp('initech', 'tools/call', { name, arguments: input });
      expect([name, status, shown(text, (input as { id?: string }).id)]).toEqual([name, 200, []]);
    }
  }
  expect(await stored()).toEqual(untouched);
});
