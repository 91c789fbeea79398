import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { stringifyJson } from '../../src/core/values/stringify.js';
import { fuzz, testTimeoutMs } from './runs.js';
import { products, startTarget } from './target.js';
import { anyJson, oddText, valuesOf, type Schema } from './values.js';

const { service, tokens, paths, expectSound } = await startTarget();
afterAll(() => service.close());

const known = (name: string) => (name.startsWith('product') ? products : []);
const mostly = <Value>(usual: fc.Arbitrary<Value>, rare: fc.Arbitrary<unknown>) =>
  fc.oneof({ weight: 12, arbitrary: usual }, rare);

const offered = await service.call<{
  items: { action: string; id: string; input_schema: Schema; unset: string[] }[];
}>(tokens.clerk, 'GET', '/v1/actions');
const proposals = fc
  .oneof(
    ...offered.body.items.map(({ action, id, input_schema, unset }) => {
      // The seeded products stay, so that references keep resolving.
      const ids = action === 'product.delete' ? ['a', 'b'] : [...products, 'o1', 'a', 'b'];
      return fc.record({
        action: mostly(fc.constant(action), anyJson),
        id: mostly(id === 'required' ? fc.constantFrom(...ids) : fc.constant(undefined), oddText),
        input: valuesOf(input_schema, known),
        unset: mostly(fc.subarray(unset), fc.array(oddText, { maxLength: 2 })),
        dry_run: mostly(fc.constant(undefined), fc.boolean()),
      });
    }),
  )
  .map((proposal) => stringifyJson(proposal));
const callers = fc.constantFrom('agent' as const, 'clerk' as const, 'boss' as const);

async function propose(caller: keyof typeof tokens, body: string | Uint8Array, key?: string) {
  const reply = await service.call(
    tokens[caller],
    'POST',
    '/v1/proposals',
    body,
    key ? { 'idempotency-key': key } : {},
  );
  expectSound(paths['/v1/proposals'].post, reply);
  return reply.status;
}

it('answers any structured proposal soundly', { timeout: testTimeoutMs }, async () => {
  const statuses = new Set<number>();
  await fuzz(fc.tuple(callers, proposals, fc.option(fc.uuid(), { nil: undefined })), 250, async (sent) => {
    statuses.add(await propose(...sent));
  });
  expect([...statuses]).toEqual(expect.arrayContaining([200, 400, 403]));
});

it('answers any bytes soundly', { timeout: testTimeoutMs }, async () => {
  const pieces = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc
      .constantFrom(...'{}[]",:\\-.e0', '\\u0000', '\\ud800', '\ufeff', '"__proto__":{},', '['.repeat(5000))
      .map((text) => Buffer.from(text)),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), pieces), { minLength: 1, maxLength: 2 });
  const edited = fc.tuple(proposals, edits).map(([text, each]) =>
    each.reduce((bytes, [place, cut, piece]) => {
      const at = place % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, at), piece, bytes.subarray(at + cut)]);
    }, Buffer.from(text)),
  );
  await fuzz(fc.tuple(callers, mostly(edited, fc.uint8Array())), 150, async ([caller, bytes]) => {
    await propose(caller, bytes as Uint8Array);
  });
});
