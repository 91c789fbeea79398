import { randomUUID } from 'node:crypto';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { StagedRecords } from '../../../src/store/records/staged-records.js';
import { Load, maxOccupied } from '../../../src/store/writer/load.js';
import { filesOf } from '../../server/api/contracts/shop.js';
import { times } from '../../server/api/proposals/payments.js';
import { startTestService } from '../../support/service.js';

const contract = `
roles:
  agent: { kind: agent, grants: { fund.read: true, gift.create: true } }
  clerk:
    kind: service
    grants: { fund.create: true, fund.read: true, fund.update: true, fund.delete: true, note.create: true }
  operator: { kind: human, grants: { agents.freeze: true, contract.publish: true } }
entities:
  note: { fields: { text: string } }
  fund: { fields: { cap: decimal } }
  gift:
    fields:
      fund: { type: reference, entity: fund }
      amount: { type: decimal, min: 0, param_binding: { draws_down: fund.cap } }
    checks:
      large: { assert: amount <= 1000, effect: confirm }
`;
const here = await startTestService({ contract });
const there = await startTestService({ contract, databaseUrl: here.databaseUrl, issuer: here.issuer });
afterAll(async () => {
  await there.close();
  await here.close();
});

const clerk = here.token('carl', 'clerk');
const operator = here.token('olga', 'operator', { client_id: 'console' });
const allowed = async (reply) => expect((await reply).body.outcome).toBe('allowed');
const writeElse = () => allowed(there.propose(clerk, 'note.create', { text: 'unrelated' }));

async function newFund(cap) {
  const id = randomUUID();
  await allowed(there.propose(clerk, 'fund.create', { cap }, { id }));
  return id;
}

/** Resolves to the rule that stopped the gift, or else its outcome. */
async function give(user, fund, amount, replica = here) {
  const { body } = await replica.propose(here.agent(user), 'gift.create', { fund, amount });
  return body.findings[0]?.rule ?? body.outcome;
}

/** The kinds of state that were read from the database. */
async function loadedDuring(work) {
  const tables = new Set();
  const { fill } = Load.prototype;
  const spy = vi.spyOn(Load.prototype, 'fill').mockImplementation(function (result, put) {
    return fill.call(this, result, (key, found) => {
      tables.add(key.table);
      put(key, found);
    });
  });
  await work().finally(() => spy.mockRestore());
  return [...tables].sort();
}

/** Leaves `here` with all that the gift reads in its cache, under stamps. The gift is denied, so it changes none of it. */
async function cache(user, fund) {
  const denied = async () => expect(await give(user, fund, -1)).not.toBe('allowed');
  await writeElse();
  await denied();
  await writeElse();
  expect(await loadedDuring(denied)).toEqual([]);
}

test('replicas that take turns load again only what the other has changed', async () => {
  const fund = await newFund(100);
  for (const replica of [here, there, here, there])
    expect(await give('ann', fund, 15, replica)).toBe('allowed');
  const loaded = await loadedDuring(async () => {
    expect(await give('ann', fund, 30)).toBe('allowed');
    expect(await give('ann', fund, 30, there)).toBe('draws_down');
  });
  expect(loaded).toEqual(['totals']);
});

test.each([
  ['lowers a cap', (id) => there.propose(clerk, 'fund.update', { cap: 5 }, { id }), 'draws_down'],
  ['deletes a record', (id) => there.propose(clerk, 'fund.delete', {}, { id }), 'reference'],
  [
    'draws on a cap',
    (fund) => there.propose(here.agent('other'), 'gift.create', { fund, amount: 95 }),
    'draws_down',
  ],
  ['freezes the agent', (_, actor) => there.call(operator, 'POST', '/v1/freezes', { actor }), 'frozen'],
])('a replica knows at once that another %s', async (_, change, rule) => {
  const [user, fund] = [randomUUID(), await newFund(100)];
  await cache(user, fund);
  expect((await change(fund, user)).status).toBeLessThan(300);
  // The other stamps the same things anew, which must not pass for the old stamps.
  await allowed(here.propose(clerk, 'note.create', { text: 'between' }));
  await give(user, fund, -1, there);
  expect(await give(user, fund, 10)).toBe(rule);
});

test('a replica knows at once of a record that was missing, and of a proposal that is held', async () => {
  const [user, fund] = [randomUUID(), randomUUID()];
  await cache(user, fund);
  await allowed(there.propose(clerk, 'fund.create', { cap: 9000 }, { id: fund }));
  expect(await give(user, fund, 10)).toBe('allowed');

  await cache(user, fund);
  const ask = (replica) => replica.propose(here.agent(user), 'gift.create', { fund, amount: 2000 });
  const held = await ask(there);
  expect((await ask(here)).body).toMatchObject({ id: held.body.id, outcome: 'pending' });
});

test('new users cost no lookup of freezes or inboxes, and yet theirs are found', async () => {
  const fund = await newFund(1e6);
  const freeze = (actor, replica) => replica.call(operator, 'POST', '/v1/freezes', { actor });
  const ask = (replica) => replica.propose(here.agent('waits'), 'gift.create', { fund, amount: 2000 });
  await freeze('before', there);
  const held = await ask(there);
  await crowd(fund);

  expect(await loadedDuring(() => give('newcomer', fund, 1))).toEqual([]);
  expect(await give('before', fund, 1)).toBe('frozen');
  expect((await ask(here)).body.id).toBe(held.body.id);
  await freeze('here', here);
  expect(await give('here', fund, 1)).toBe('frozen');
  await freeze('there', there);
  expect(await give('there', fund, 1)).toBe('frozen');
});

test('freezes that are too many to list are looked up one by one', async () => {
  await there.sql(
    `INSERT INTO freezes (id, actor, at, decision)
     SELECT '0' || n, n, now(), gen_random_uuid() FROM generate_series(0, $1::int) AS n`,
    [maxOccupied],
  );
  onTestFinished(() => there.sql(`DELETE FROM freezes WHERE id = '0' || actor`));
  const fund = await newFund(1e6);
  await there.call(operator, 'POST', '/v1/freezes', { actor: 'unlisted' });
  await crowd(fund);
  expect(await loadedDuring(() => give('latecomer', fund, 1))).toEqual(['freezes']);
  expect(await give('unlisted', fund, 1)).toBe('frozen');
});

// Last, since it changes the contract.
test('nothing is stamped while records wait for their migration', async () => {
  const [fund] = [await newFund(100), await newFund(100)];
  const stampsAfterTurns = async () => {
    for (const replica of [here, there, here])
      expect(await give(randomUUID(), fund, 1, replica)).toBe('allowed');
    return (await here.sql('SELECT stamps FROM log_head'))[0].stamps;
  };
  expect(await stampsAfterTurns()).toHaveProperty(['fund/']);

  for (const step of ['settle', 'sweep'] as const) {
    const spy = vi.spyOn(StagedRecords.prototype, step).mockResolvedValue();
    onTestFinished(() => spy.mockRestore());
  }
  const files = filesOf(
    contract.replace('cap: decimal', 'cap: decimal, region: { type: string, default: north }'),
  );
  expect((await here.call(operator, 'POST', '/v1/contracts', { files })).body).toMatchObject({
    changed: true,
  });
  expect(await stampsAfterTurns()).toBeNull();

  await here.sql('DELETE FROM staged_records');
  expect(await stampsAfterTurns()).toHaveProperty(['fund/']);
});

/** Enough users for the writer to list the sparse tables. */
async function crowd(fund) {
  for (const size of [150, 150, 1]) await times(size, () => give(randomUUID(), fund, 1));
}
