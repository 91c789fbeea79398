import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { previewOf } from '../../../src/cli/commands/publish/preview.js';
import { compileContract } from '../../../src/core/compile.js';
import { filesOf } from '../../server/api/contracts/shop.js';
import { startTestService } from '../../support/service.js';

const contractOf = ({ product = 'string', most = 100, draw = '' } = {}) => `
roles:
  clerk:
    kind: service
    grants:
      { contract.publish: true, product.create: true, product.read: true, product.delete: true, part.create: true, part.read: true,
        part.delete: true, order.create: true, order.read: true, order.delete: true, slot.read: true, take: true, twice: true, blink: true, renew: true }
entities:
  product: { fields: { stock: { type: integer } } }
  part: { fields: { stock: { type: integer } } }
  order:
    fields:
      lines:
        type: list
        items:
          type: object
          fields: { product: ${product}, price: { type: currency, precision: 2 }, count: { type: integer, max: ${String(most)} } }
      seen: { type: map, items: datetime, optional: true }
  slot: { fields: { product: { type: reference, entity: product } } }
actions:
  take:
    input: { from: { type: reference, entity: product }, count: { type: integer, min: 0, ${draw} } }
    effects: [{ create: part, set: { stock: count } }]
  twice:
    input: &slots { name: { type: string }, a: { type: reference, entity: product }, b: { type: reference, entity: product } }
    effects:
      - { create: slot, id: name, named: made, set: { product: a } }
      - { update: made, set: { product: b } }
  blink:
    input: *slots
    effects:
      - { create: slot, id: name, named: made, set: { product: a } }
      - { delete: made }
  renew:
    input: *slots
    effects:
      - delete: records.slot[name]
      - { create: slot, id: name, set: { product: a } }
`;

const referring = (entity) => contractOf({ product: `{ type: reference, entity: ${entity} }` });

let service;
let clerk;

beforeAll(async () => {
  service = await startTestService({ contract: contractOf() });
  clerk = service.token('carl', 'clerk');
});
afterAll(() => service?.close());

const get = (path) => service.call(clerk, 'GET', `/v1/${path}`);
const publish = async (text) =>
  (await service.call(clerk, 'POST', '/v1/contracts', { files: filesOf(text) })).body;
const remove = async (entity, id) =>
  (await service.propose(clerk, `${entity}.delete`, undefined, { id })).body.outcome;
const line = (product) => ({ product, price: 2.5, count: '3' });
const termsFor = async (id) =>
  (await service.sql('SELECT term FROM record_terms WHERE id = $1 ORDER BY term', [id])).map(
    ({ term }) => term,
  );

async function create(entity, input, id: string = randomUUID()) {
  expect((await service.propose(clerk, `${entity}.create`, input, { id })).body.findings).toEqual([]);
  return id;
}

it('shows nested values as it shows plain ones, and refuses to filter on them', async () => {
  const id = await create('order', {
    lines: [line('p')],
    seen: { constructor: '2026-01-01T01:00:00+01:00' },
  });
  expect((await get(`records/order/${id}`)).body.data).toEqual({
    lines: [{ product: 'p', price: '2.50', count: 3 }],
    seen: { constructor: '2026-01-01T00:00:00.000Z' },
  });
  expect((await get('records/order?lines=p')).body.detail).toContain('"lines" is of type list');
  await remove('order', id);
});

it('holds stored records to a change deep inside a shape', async () => {
  const id = await create('order', { lines: [line('p')] });
  expect((await publish(contractOf({ most: 2 }))).examples).toEqual([
    { entity: 'order', id, reason: expect.stringMatching(/^lines.* 2/) },
  ]);
  expect((await publish(contractOf({ most: 3 }))).changed).toBe(true);
  await remove('order', id);
});

it('checks and indexes nested references when they appear, change their target and go', async () => {
  const id = await create('order', { lines: [line('x'), line('x')] });
  const missing = (entity) => [{ entity: 'order', id, reason: `lines names no ${entity}` }];
  expect((await publish(referring('product'))).examples).toEqual(missing('product'));
  await create('product', { stock: 1 }, 'x');
  await publish(referring('product'));
  expect(await termsFor(id)).toEqual(['order.lines>product=x']);
  expect(await remove('product', 'x')).toBe('denied');

  expect((await publish(referring('part'))).examples).toEqual(missing('part'));
  await create('part', { stock: 1 }, 'x');
  await publish(referring('part'));
  expect(await termsFor(id)).toEqual(['order.lines>part=x']);
  expect([await remove('product', 'x'), await remove('part', 'x')]).toEqual(['allowed', 'denied']);

  await publish(contractOf());
  expect(await termsFor(id)).toEqual([]);
});

it("starts a named action's total at zero, says so, and keeps it while it is out of the contract", async () => {
  const capped = contractOf({ draw: 'param_binding: { draws_down: from.stock }' });
  const from = await create('product', { stock: 10 });
  const take = async (count) => (await service.propose(clerk, 'take', { from, count })).body.outcome;
  const warnings = async () =>
    previewOf((await get('contracts/active')).body, compileContract(filesOf(capped)).contract).warnings;

  expect(await take(9)).toBe('allowed');
  expect(await warnings()).toEqual([expect.stringContaining('count against product.stock starts at zero')]);
  await publish(capped);
  expect(await warnings()).toEqual([]);
  expect([await take(8), await take(3)]).toEqual(['allowed', 'denied']);
  await publish(contractOf());
  await publish(capped);
  expect([await take(3), await take(2)]).toEqual(['denied', 'allowed']);
});

it('commits the net effect of several writes to one record, and lists each as a change', async () => {
  const [a, b] = [await create('product', { stock: 1 }), await create('product', { stock: 1 })];
  const after = async (action, name) => {
    expect((await service.propose(clerk, action, { name, a, b })).body.findings).toEqual([]);
    const changes = (await get('changes?entity=slot')).body.items.filter(({ id }) => id === name);
    const { data } = (await get(`records/slot/${name}`)).body;
    return [data?.product, await termsFor(name), changes.map(({ operation }) => operation).join(' ')];
  };
  expect(await after('twice', 'one')).toEqual([b, [`slot.product=${b}`], 'create update']);
  expect(await after('renew', 'one')).toEqual([a, [`slot.product=${a}`], 'create update delete create']);
  expect(await after('blink', 'two')).toEqual([undefined, [], 'create delete']);
});
