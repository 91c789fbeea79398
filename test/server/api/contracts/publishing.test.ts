import pg from 'pg';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { maxContractBytes } from '../../../../src/core/contract/bounds.js';
import { expectSoundLog } from '../proposals/stored-log.js';
import { startTestService } from '../../../support/service.js';
import { capped, filesOf, shop, withMemo } from './shop.js';

let service;
let operator;
let clerk;

beforeAll(async () => {
  service = await startTestService({ contract: shop });
  operator = await service.token('olga', 'operator');
  clerk = await service.token('carl', 'clerk');
});
afterAll(() => service?.close());

const post = (body, token = operator) => service.call(token, 'POST', '/v1/contracts', body);
const publish = (text, rest = {}) => post({ files: filesOf(text), ...rest });
const get = (path, token = operator) => service.call(token, 'GET', `/v1/contracts${path}`);
const activeId = async () => (await get('/active')).body.id;
const history = async () => (await get('')).body.items;
const create = async (entity, input) =>
  (await service.propose(clerk, `${entity}.create`, input)).body.records[0].id;
const remove = (entity, id) => service.propose(clerk, `${entity}.delete`, undefined, { id });

async function replica(contract) {
  const other = await startTestService({
    contract,
    databaseUrl: service.databaseUrl,
    issuer: service.issuer,
  });
  onTestFinished(other.close);
  return other;
}

/** Each request is started once those before it wait for the log's lock, so they take it in this order. */
async function queued(...requests) {
  const holder = new pg.Client(service.databaseUrl);
  await holder.connect();
  const replies = [];
  try {
    await holder.query('BEGIN; SELECT FROM log_head FOR UPDATE');
    for (const request of requests) {
      replies.push(request());
      await vi.waitFor(async () => {
        const waiting = await service.sql(
          "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
        );
        expect(waiting).toHaveLength(replies.length);
      }, 5000);
    }
  } finally {
    await holder.end();
  }
  return Promise.all(replies);
}

it('stops obeying the folder after a publish, even of the active contract', async () => {
  const id = await activeId();
  expect((await publish(shop)).body).toEqual({ id, previous: id, changed: false, dry_run: false });
  await publish(shop);
  expect((await replica(capped)).logs()).toContain('differs from the active contract');
  expect(await history()).toMatchObject([
    { id, how: 'publish', actor: 'olga' },
    { id, how: 'start', actor: null, previous: null },
  ]);
});

it('activates on every replica, and counts what was paid while a total was out', async () => {
  const other = await replica(shop);
  const quote = await create('quote', { cap: 500 });
  const pay = async (amount) => (await other.propose(clerk, 'payment.create', { quote, amount })).status;
  const first = await create('payment', { quote, amount: 300 });
  await publish(capped);
  expect(await pay(201)).toBe(403);
  expect((await remove('payment', first)).status).toBe(200);
  await publish(shop);
  const id = await create('payment', { quote, amount: 50 });
  expect((await service.propose(clerk, 'payment.update', { amount: 90 }, { id })).status).toBe(200);
  await publish(capped);
  expect([await pay(110.01), await pay(110)]).toEqual([403, 200]);
  await publish(shop);
  await expectSoundLog(service.databaseUrl);
});

it('pages the history, and shows it to publishers and auditors only', async () => {
  const auditor = await service.token('ada', 'auditor');
  const first = (await get('?limit=2', auditor)).body;
  const rest = (await get(`?cursor=${first.next_cursor}`, auditor)).body;
  expect([...first.items, ...rest.items]).toEqual(await history());
  expect((await get(`/${first.items[1].id}`, auditor)).body).toMatchObject({
    active: false,
    suspensions: [],
    files: filesOf(capped),
  });
  expect((await get('/%00')).status).toBe(404);
  expect([(await get('', clerk)).status, (await get('/active', clerk)).status]).toEqual([403, 403]);
  expect((await post({ files: filesOf(capped) }, auditor)).status).toBe(403);
  expect((await post('not even parsed', clerk)).status).toBe(403);
});

it('changes nothing for a dry run or a refusal', async () => {
  const before = await history();
  expect((await publish(capped, { dry_run: true })).body).toMatchObject({ changed: true, dry_run: true });
  expect((await publish(capped, { replaces: 'sha256:0' })).body).toMatchObject({
    status: 409,
    code: 'contract_changed',
  });
  expect((await publish('rolse: {}')).body).toMatchObject({ status: 422, diagnostics: [{ line: 1 }] });
  const unfit = await publish(shop.replace('min: 0', 'min: 100'), { dry_run: true });
  expect(unfit.body).toMatchObject({ status: 409, examples: [{ entity: 'payment' }] });
  for (const path of ['../a.yaml', '/a.yaml', 'a\\b.yaml', 'C:/a.yaml', 'a.txt', 'a\u001b.yaml', 'a//b.yaml'])
    expect((await post({ files: [{ path, text: capped }] })).status, path).toBe(400);
  expect((await post({ files: [...filesOf(capped), ...filesOf('')] })).status).toBe(400);
  expect((await publish(`${capped}# \0`)).status).toBe(400);
  expect((await publish(capped, { dryrun: true })).status).toBe(400);
  expect(
    (await service.call(operator, 'POST', '/v1/contracts?dry_run=true', { files: filesOf(capped) })).status,
  ).toBe(400);
  expect(await history()).toEqual(before);
});

it('takes a contract of the largest size, and no more', async () => {
  const largest = `${withMemo('type: string, max_length: 99')}#`.padEnd(maxContractBytes, '"');
  expect((await publish(largest)).status).toBe(200);
  expect((await publish(`${largest}"`)).body.diagnostics).toMatchObject([{ code: 'contract_too_large' }]);
  await publish(shop);
});

it('sees a record written, or a target deleted, while it waited for the lock', async () => {
  const quote = await create('quote', { cap: 1 });
  const [id, short] = await queued(
    () => create('payment', { quote, amount: 1, memo: 'too long' }),
    () => publish(withMemo('type: string, max_length: 3')),
  );
  expect(short.body).toMatchObject({ status: 409, examples: [{ id }] });
  const linked = withMemo('type: reference, entity: quote');
  expect((await publish(linked)).body.examples).toMatchObject([{ id, reason: 'memo names no quote' }]);
  await remove('payment', id);

  const memo = await create('quote', { cap: 1 });
  const source = await create('payment', { quote, amount: 1, memo });
  expect((await publish(linked)).status).toBe(200);
  expect((await remove('quote', memo)).status).not.toBe(200);
  await publish(shop);
  const [, dangling] = await queued(
    () => remove('quote', memo),
    () => publish(linked),
  );
  expect(dangling.body.examples).toMatchObject([{ id: source, reason: 'memo names no quote' }]);
});

it('leaves the terms of other fields in place', async () => {
  const terms = () => service.sql('SELECT term, id, xmin::text FROM record_terms ORDER BY 1, 2');
  const before = await terms();
  expect(before).not.toEqual([]);
  expect((await publish(withMemo('type: string, max_length: 500'))).status).toBe(200);
  expect(await terms()).toEqual(before);
});

it('refuses a publisher who lost the grant while waiting for the lock', async () => {
  const replies = await queued(
    () => publish(shop.replace('operator:', 'admin:')),
    () => publish(capped),
  );
  expect(replies.map(({ status }) => status)).toEqual([200, 403]);
});
