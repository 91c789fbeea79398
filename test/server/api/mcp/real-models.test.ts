import { Ajv } from 'ajv';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readSettings } from '../../../../src/server/platform/settings/settings.js';
import { connectMcp } from '../../../support/mcp-clients.js';
import { startTestService } from '../../../support/service.js';

const contract = `
roles:
  agent: { kind: agent, grants: { note.create: true, note.read: true, note.update: { when: true, fields: [title, cost, urgent, labels, lines] }, note.delete: true } }
  boss: { kind: human, grants: { note.read: true } }
entities:
  note:
    fields:
      title: { type: string, pattern: '(?i)^[[:alpha:] ]+$' }
      cost: { type: currency, optional: true, min: 0 }
      urgent: { type: boolean, optional: true }
      labels: { type: map, optional: true, items: integer }
      lines:
        type: list
        optional: true
        items: { type: object, fields: { sku: { type: string, pattern: '^[0-9]+$' }, gift: { type: boolean, optional: true } } }
    checks:
      ask: { assert: 'title != "ask"', effect: confirm, approvers: [boss], on: [create] }
limits:
  deletions: { count: note.delete, per: actor.user_name, max: 20, window: 1h }
tools:
  note_get: { name: read_note, description: Read one note. }
  note_create: { name: write-note }
  note_delete: { hidden: true }
`;

let service, mcp;
beforeAll(async () => {
  const env = {
    COUNTERSIGN_MCP_SCOPES: 'api://countersign/use, offline_access',
    COUNTERSIGN_MCP_AUTHORIZATION_SERVER: 'https://login.example.com/v2.0',
  };
  service = await startTestService({ contract, env });
  mcp = await connectMcp('1.x', 'http', service.url, service.agent('alice'));
});
afterAll(async () => {
  await mcp.close();
  await service.close();
});

const schemaOf = (tool) => mcp.tools.find(({ name }) => name === tool).inputSchema;
const write = async (args) => (await mcp.call('write-note', { title: 'a', ...args })).structuredContent;
const nodesIn = (json) =>
  json && typeof json === 'object' ? [json, ...Object.values(json).flatMap(nodesIn)] : [];

test('no schema has a list of types, a foreign pattern or an open input object', async () => {
  const offered = (await service.call(service.agent('alice'), 'GET', '/v1/actions')).body;
  for (const { type, pattern } of nodesIn([mcp.tools, offered])) {
    expect(Array.isArray(type)).toBe(false);
    expect(() => new RegExp(pattern, 'u')).not.toThrow();
  }
  const objects = nodesIn(mcp.tools.map((tool) => tool.inputSchema)).filter(({ type }) => type === 'object');
  expect(new Set(objects.map((each) => each.additionalProperties))).toEqual(new Set([false]));
  expect(schemaOf('write-note').properties.title.description).toContain('(?i)^[[:alpha:] ]+$');
});

test('in strict mode every optional input can be null, which leaves it as it is', async () => {
  const [{ id, data }] = (await write({ cost: 5, urgent: true, lines: [{ sku: '1', gift: null }] })).records;
  for (const [tool, given] of Object.entries({ note_update: { id }, note_list: {} })) {
    const schema = schemaOf(tool);
    const args = {
      ...Object.fromEntries(Object.keys(schema.properties).map((name) => [name, null])),
      ...given,
    };
    expect(new Ajv({ strict: false }).validate(schema, args)).toBe(true);
    expect((await mcp.call(tool, args)).isError).toBe(false);
  }
  expect((await mcp.call('read_note', { id })).structuredContent.data).toEqual(data);
  const cleared = await mcp.call('note_update', { id, unset: '["cost"]' });
  expect(cleared.structuredContent.records[0].data).not.toHaveProperty('cost');
});

test('JSON text is read at any depth, exactly, and only where text is not wanted', async () => {
  const lines = JSON.stringify([JSON.stringify({ sku: '7', gift: 'false' })]);
  const { records } = await write({ title: 'true', urgent: 'true', lines, labels: '{"a":9007199254740993}' });
  const { text } = await service.call(service.agent('alice'), 'GET', `/v1/records/note/${records[0].id}`);
  expect(text).toContain('"a":9007199254740993');
  expect(JSON.parse(text).data).toMatchObject({
    title: 'true',
    urgent: true,
    lines: [{ sku: '7', gift: false }],
  });
});

test.each([
  { labels: '{"a":1,"a":2}' },
  { labels: "{'a':1}" },
  { labels: '{"a":1,}' },
  { labels: '[]' },
  { urgent: 'True' },
  { urgent: '"true"' },
  { lines: '' },
  { lines: '['.repeat(40) + ']'.repeat(40) },
])('%j is denied', async (args) => {
  expect((await write(args)).findings).toMatchObject([{ stage: 'shape', rule: 'type' }]);
});

test('a held proposal is the same one when it is spelt as text', async () => {
  const held = await write({ title: 'ask', lines: [{ sku: '1' }] });
  expect(await write({ title: 'ask', lines: '[{"sku":"1"}]' })).toMatchObject({
    id: held.id,
    outcome: 'pending',
  });
});

test("tools are hidden, renamed and described, and inputs keep the author's order", async () => {
  expect(mcp.tools.map(({ name }) => name).sort()).toEqual([
    'note_list',
    'note_update',
    'proposal_status',
    'read_note',
    'write-note',
  ]);
  expect(mcp.tools.find(({ name }) => name === 'read_note').description).toBe('Read one note.');
  const { properties } = schemaOf('write-note');
  expect(Object.keys(properties)).toEqual(['title', 'cost', 'urgent', 'labels', 'lines']);
  expect(Object.keys(properties.lines.anyOf[0].items.properties)).toEqual(['sku', 'gift']);
  const { items } = (await service.call(service.agent('alice'), 'GET', '/v1/actions')).body;
  expect(items.map(({ tool }) => tool)).toEqual(['write-note', null, 'note_update']);
});

test('a mistake that is repeated is reported once', async () => {
  const { content, structuredContent } = await mcp.call('write-note', {
    title: 'a',
    lines: Array.from({ length: 20 }, () => ({ sku: 'x' })),
  });
  expect(structuredContent.findings).toMatchObject([{ rule: 'pattern', field: 'lines' }]);
  expect(content[0].text.length).toBeLessThan(400);
});

test('a client without a token is told the scopes and the authorization server', async () => {
  const { headers } = await service.call(null, 'POST', '/mcp', {});
  expect(headers.get('www-authenticate')).toContain(', scope="api://countersign/use offline_access"');
  expect((await service.call(null, 'GET', '/.well-known/oauth-protected-resource/mcp')).body).toMatchObject({
    authorization_servers: ['https://login.example.com/v2.0'],
    scopes_supported: ['api://countersign/use', 'offline_access'],
  });
  expect(() => readSettings({ ...service.issuer.env, COUNTERSIGN_MCP_SCOPES: 'a"b' })).toThrow('no quotes');
});
