/** A record that has been written once is stored once, and its history is whole all the same. */
import { randomUUID } from 'node:crypto';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { ContractStore } from '../../../src/store/contracts/contract-store.js';
import { openDatabase } from '../../../src/store/postgres/database.js';
import { StagedRecords } from '../../../src/store/records/staged-records.js';
import { Pruner } from '../../../src/store/retention/pruner.js';
import { filesOf } from '../../server/api/contracts/shop.js';
import { createTestDatabase, query } from '../../support/database.js';
import { installMovableClock } from '../../support/movable-clock.js';
import type { TestService } from '../../support/service.js';
import { tablesHolding } from '../erasure/everything.js';
import { startAndAwaitPruning } from '../retention/first-run.js';
import { inOneBatch } from '../writer/one-batch.js';

const contractOf = (entity: string, more = '') => `
roles:
  office: { kind: service, grants: { ${entity}.*: true, contract.publish: true } }
  auditor: { kind: human, grants: { audit.read: true, audit.erase: true } }
entities:
  ${entity}: { ${more} fields: { name: string } }
`;

let service: TestService;
/** The service's own role, and the owner of its tables. */
let url: string, ownerUrl: string;
let office: string, auditor: string;
let setLag: (interval: string) => Promise<unknown>;

beforeEach(async () => {
  ownerUrl = (await createTestDatabase()).url;
  const role = `service_${randomUUID().slice(0, 8)}`;
  await query(ownerUrl, `CREATE ROLE ${role} LOGIN PASSWORD 'secret'`);
  url = Object.assign(new URL(ownerUrl), { username: role, password: 'secret' }).href;
  setLag = await installMovableClock(ownerUrl);
  await setLag('40 days');
  service = await startAndAwaitPruning({
    contract: contractOf('item'),
    databaseUrl: url,
    env: { COUNTERSIGN_MIGRATION_URL: ownerUrl, COUNTERSIGN_RETAIN_CHANGES: '30d' },
    taskIntervalsMs: { 'denial-tallies': 50 },
  });
  [office, auditor] = [service.token('olga', 'office'), service.token('ada', 'auditor', { azp: 'console' })];
});
afterEach(async () => {
  vi.restoreAllMocks();
  await service.close();
});

type Step = [operation: string, id: string, name?: string];

const propose = (...[operation, id, name]: Step) =>
  service.propose(office, `item.${operation}`, name ? { name } : {}, { id });

async function write(...steps: Step[]) {
  for (const step of steps) expect((await propose(...step)).status).toBe(200);
}

const feed = async (search = '') => (await service.call(office, 'GET', `/v1/changes${search}`)).body;
const stepsOf = (items) => items.map(({ operation, id, data }) => [operation, id, data.name]);
const versions = () => service.sql('SELECT * FROM changes ORDER BY position, ordinal');
const namesIn = async (table: string) =>
  (await service.sql(`SELECT data ->> 'name' AS name FROM ${table} ORDER BY 1`)).map(({ name }) => name);

/** Leaves every record under its former name, as if the service had stopped just after the switch. */
async function renameUnsettled() {
  const settle = vi.spyOn(StagedRecords.prototype, 'settle').mockResolvedValue();
  vi.spyOn(StagedRecords.prototype, 'sweep').mockResolvedValue();
  const files = filesOf(contractOf('thing', 'renamed_from: item,'));
  expect((await service.call(office, 'POST', '/v1/contracts', { files })).body).toMatchObject({
    changed: true,
  });
  expect(await service.sql('SELECT DISTINCT entity FROM records')).toEqual([{ entity: 'item' }]);
  return settle;
}

test('the feed misses and repeats nothing when records change between its pages', async () => {
  const creations = ['a', 'b', 'c', 'd'].map((id): Step => ['create', id, id]);
  await write(...creations);
  expect(await namesIn('past_changes')).toEqual([]);
  const whole = await feed();

  const first = await feed('?limit=2');
  const later: Step[] = [
    ['update', 'b', 'read before'],
    ['update', 'c', 'not yet read'],
    ['delete', 'a'],
    ['delete', 'd'],
  ];
  await write(...later);
  const rest = await feed(`?cursor=${first.items.at(-1).cursor}`);
  expect([...first.items, ...rest.items.slice(0, 2)]).toEqual(whole.items);
  expect(rest.items.slice(2)).toMatchObject(later.map(([operation, id]) => ({ operation, id })));
});

test('one batch may create, change, delete and create again', async () => {
  await write(['create', 'renewed', 'old']);
  const steps: Step[] = [
    ['create', 'changed', 'one'],
    ['create', 'again', 'two'],
    ['create', 'plain', 'three'],
    ['update', 'changed', 'four'],
    ['delete', 'again', 'two'],
    ['create', 'again', 'five'],
    ['delete', 'renewed', 'old'],
    ['create', 'renewed', 'six'],
  ];
  await inOneBatch(
    steps.map(
      ([operation, id, name]) =>
        () =>
          propose(operation, id, operation === 'delete' ? undefined : name),
    ),
  );
  expect(stepsOf((await feed()).items)).toEqual([['create', 'renewed', 'old'], ...steps]);
  expect(await namesIn('records')).toEqual(['five', 'four', 'six', 'three']);
  expect(await namesIn('past_changes')).toEqual(['four', 'old', 'old', 'one', 'six', 'two', 'two']);

  const history = async (search = '') =>
    (await service.call(auditor, 'GET', `/v1/audit/records/item/again${search}`)).body;
  const { items } = await history();
  expect(items.map(({ operation }) => operation)).toEqual(['create', 'delete', 'create']);
  const page = await history('?limit=1');
  await write(['update', 'again', 'seven']);
  expect([...page.items, ...(await history(`?cursor=${page.next_cursor}`)).items]).toEqual(items);
});

test("no statement of the service's role alters or removes a first version", async () => {
  const statements = [
    `UPDATE records SET data = '{"name": "forged"}'`,
    `UPDATE records SET position = position + 100, decision = gen_random_uuid(), at = now()`,
    `UPDATE records SET id = 'other', version = 7`,
    `UPDATE records SET position = NULL`,
    `DELETE FROM records`,
    `SET countersign.removing = 'DELETE past_changes'; DELETE FROM records`,
    `CREATE TEMPORARY TABLE past_changes (LIKE past_changes); DELETE FROM records`,
    `INSERT INTO records (entity, id, version, data) SELECT entity, id, 2, '{}' FROM records
     ON CONFLICT (entity, id) DO UPDATE SET data = excluded.data`,
  ];
  for (const [at, statement] of statements.entries()) {
    await write(['create', `r${at}`, 'true']);
    const before = await versions();
    expect(before).toHaveLength(at + 1);
    await query(url, statement);
    expect(await versions(), statement).toEqual(before);
    await query(url, 'DELETE FROM records');
  }

  await write(['create', 'last', 'true']);
  await expect(query(url, 'DELETE FROM changes')).rejects.toThrow('cannot delete from view');
  await expect(query(url, 'TRUNCATE records')).rejects.toThrow('permission denied');
  await expect(query(ownerUrl, 'TRUNCATE records')).rejects.toThrow('append-only');
  // A forged row in its place must not let the true one go.
  await query(
    url,
    `INSERT INTO past_changes SELECT position, ordinal, decision, at, 'create', entity, id, 1, '{}' FROM records`,
  );
  await expect(query(url, 'DELETE FROM records')).rejects.toThrow('duplicate key');
});

test('an erasure takes a first version that a rename has not yet moved', async () => {
  await write(['create', 'a', 'erased'], ['create', 'b', 'stays']);
  const settle = await renameUnsettled();
  const { body } = await service.call(auditor, 'POST', '/v1/erasures', { entity: 'thing', id: 'a' });
  expect(body.erased).toMatchObject({ records: 1, versions: 2 });
  settle.mockRestore();
  await service.call(office, 'POST', '/v1/contracts', {
    files: filesOf(contractOf('thing', 'renamed_from: item,')),
  });
  expect(await tablesHolding(ownerUrl, /name\W+erased/)).toEqual([]);
  expect(stepsOf((await feed()).items).filter(([, id]) => id === 'b')).toEqual([
    ['create', 'b', 'stays'],
    ['update', 'b', 'stays'],
  ]);
});

async function prune() {
  const database = await openDatabase({ url });
  onTestFinished(() => database.close());
  await setLag('0');
  const tallied = 'SELECT FROM tally_cursor, log_head WHERE position = size';
  await vi.waitFor(async () => expect(await service.sql(tallied)).toHaveLength(1), 20_000);
  const pruner = new Pruner(database, new ContractStore(database), 0);
  await pruner.run();
  await pruner.run();
}

test('pruning leaves a first version only while its record stands at it', async () => {
  await write(['create', 'a', 'stands'], ['create', 'b', 'replaced'], ['update', 'b', 'second']);
  await write(['create', 'c', 'deleted'], ['delete', 'c'], ['create', 'c', 'anew']);
  await prune();
  expect(await namesIn('changes')).toEqual(['anew', 'second', 'stands']);
  expect(await namesIn('past_changes')).toEqual(['second']);
});

test('pruning takes the first versions under a name that the contract no longer has', async () => {
  await write(['create', 'a', 'former']);
  await renameUnsettled();
  await prune();
  expect(await versions()).toEqual([]);
  expect(await namesIn('records')).toEqual(['former']);
});
