import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { Cursors } from '../../src/server/platform/page.js';
import { stringifyJson } from '../../src/core/values/stringify.js';
import { fuzz, testTimeoutMs } from './runs.js';
import { contract, products, startTarget, type Operation } from './target.js';
import { anyJson, oddText, valuesOf, type Schema } from './values.js';

const { service, tokens, paths, decisions, expectSound } = await startTarget();
afterAll(() => service.close());

const ids = [...products, 'o1', decisions[0].contract, ...decisions.map(({ id }) => id)];
const cursorParts = fc.array(fc.oneof(oddText, fc.constantFrom('1', ...ids)), { minLength: 1, maxLength: 3 });
const realValues: Record<string, unknown[] | undefined> = {
  id: ids,
  decision: ids,
  contract: [decisions[0].contract],
  entity: ['product', 'order'],
  action: ['place', 'product.create', 'order.update'],
  actor: ['alice', 'bob'],
  product: products,
  input: [{ name: 'a', stock: 1 }, { stock: 2 }],
  files: [[{ path: 'contract.yaml', text: contract }]],
  cursor: fc.sample(
    cursorParts.map((parts) => new Cursors().write(parts)),
    { seed: 1, numRuns: 200 },
  ),
};
const known = (name: string) => realValues[name] ?? [];
const inUrl = (value: unknown) =>
  encodeURIComponent((typeof value === 'string' ? value : stringifyJson(value)).toWellFormed());

/** A long poll would look like a hang. */
const isFuzzed = (name: string) => name !== 'wait';

function requestsTo(path: string, method: string, { parameters = [], requestBody }: Operation) {
  const pairsOf = (list: typeof parameters) =>
    list.map(({ name, schema = { type: 'string' } }) =>
      fc.tuple(fc.constant(name), valuesOf(schema, known, name).map(inUrl)),
    );
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: 'path' }));
  const inQuery = parameters.filter((each) => each.in === 'query' && isFuzzed(each.name));
  // Lists take the fields of a record as filters, which the document cannot name.
  const undeclared = fc.tuple(
    fc.constantFrom('limit', 'cursor', 'name', 'stock', 'since', 'code', 'gift', 'lines'),
    oddText.map(inUrl),
  );
  const optional = fc.oneof(undeclared, ...pairsOf(inQuery.filter(({ required }) => !required)));
  const schema = requestBody?.content['application/json']?.schema;
  return fc
    .tuple(
      fc.tuple(...pairsOf(inPath)),
      fc.tuple(...pairsOf(inQuery.filter(({ required }) => required))),
      fc.oneof(fc.constant([]), fc.array(optional, { maxLength: inQuery.length > 0 ? 3 : 1 })),
      schema ? valuesOf(schema, known).map((body) => stringifyJson(body)) : fc.constant(undefined),
    )
    .map(([parts, required, others, body]) => {
      // fetch would resolve an empty or dotted segment to another route.
      const filled = parts.reduce(
        (all, [name, text]) => all.replace(`{${name}}`, () => text.replace(/^\.*$/, 'x')),
        path,
      );
      const query = [...required, ...others].map((pair) => pair.join('=')).join('&');
      return { path, method, url: query ? `${filled}?${query}` : filled, body };
    });
}

it('answers any MCP message soundly', { timeout: testTimeoutMs }, async () => {
  const send = <Body>(message: unknown) =>
    service.call<Body>(service.agent('carol'), 'POST', '/mcp', stringifyJson(message), {
      accept: 'application/json, text/event-stream',
    });
  const listed = await send<{ result: { tools: { name: string; inputSchema: Schema }[] } }>({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/list',
  });
  const calls = listed.body.result.tools.map(({ name, inputSchema }) => {
    const properties = Object.entries(inputSchema.properties ?? {}).filter(([key]) => isFuzzed(key));
    return fc.record(
      {
        name: fc.oneof({ weight: 12, arbitrary: fc.constant(name) }, anyJson),
        arguments: valuesOf({ ...inputSchema, properties: Object.fromEntries(properties) }, known),
        _meta: fc.record({ 'countersign/idempotency-key': fc.oneof(oddText, anyJson) }),
      },
      { requiredKeys: ['name', 'arguments'] },
    );
  });
  const call = fc.record({
    jsonrpc: fc.constant('2.0'),
    id: fc.nat(),
    method: fc.constant('tools/call'),
    params: fc.oneof(...calls),
  });
  const other = fc.record(
    {
      jsonrpc: fc.constant('2.0'),
      id: fc.oneof(fc.nat(2), anyJson),
      method: fc.oneof(
        fc.constantFrom(
          'initialize',
          'ping',
          'tools/list',
          'tools/call',
          'notifications/cancelled',
          'server/discover',
        ),
        oddText,
      ),
      params: fc.oneof(anyJson, fc.record({ requestId: fc.nat(2) })),
    },
    { requiredKeys: ['jsonrpc', 'method'] },
  );
  const messages = fc.oneof(
    { weight: 6, arbitrary: call },
    other,
    anyJson,
    fc.array(fc.oneof(call, other), { maxLength: 3 }),
  );
  let allowed = 0;
  await fuzz(messages, 200, async (message) => {
    const reply = await send(message);
    expectSound(paths['/mcp'].post, reply);
    expect(reply.text).not.toContain('internal_error');
    if (reply.text.includes('"outcome":"allowed"')) allowed++;
  });
  expect(allowed).toBeGreaterThan(0);
});

// Last, because it may freeze every agent.
it('answers every operation of its OpenAPI document as declared', { timeout: testTimeoutMs }, async () => {
  const operations = Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => requestsTo(path, method, operation)),
  );
  const reached = new Set<string>();
  const callers = fc.constantFrom('boss' as const, 'boss' as const, 'clerk' as const, 'agent' as const);
  await fuzz(
    fc.tuple(callers, fc.noBias(fc.oneof(...operations))),
    500,
    async ([caller, { path, method, url, body }]) => {
      const response = await fetch(service.url + url, {
        method: method.toUpperCase(),
        body,
        headers: {
          authorization: `Bearer ${tokens[caller]}`,
          accept: 'application/json, text/event-stream',
          ...(body !== undefined && { 'content-type': 'application/json' }),
        },
      });
      const { status, headers } = response;
      const text = await response.text();
      const isJson = /json(;|$)/.test(headers.get('content-type') ?? '');
      expectSound(paths[path][method], {
        status,
        headers,
        text,
        body: isJson ? JSON.parse(text) : undefined,
      });
      if (status < 300) reached.add(`${method} ${path}`);
    },
  );
  expect(reached.size).toBeGreaterThan(operations.length / 2);
});
