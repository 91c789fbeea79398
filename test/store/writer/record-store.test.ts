import { afterAll, afterEach, expect, it, vi } from 'vitest';
import { OwnRecords } from '../../../src/store/records/own-records.js';
import { Load } from '../../../src/store/writer/load.js';
import { startTestService } from '../../support/service.js';
import { inOneBatch } from './one-batch.js';

const contract = `
roles:
  clerk: { kind: service, grants: { fund.create: true, fund.read: true, gift.create: true, gift.read: true } }
entities:
  fund: { fields: { cap: integer } }
  gift:
    fields:
      fund: { type: reference, entity: fund }
      memo: { type: string, optional: true }
      amount: { type: integer, min: 0, param_binding: { draws_down: fund.cap } }
`;
const service = await startTestService({ contract });
const clerk = service.token('carl', 'clerk');
afterEach(() => vi.restoreAllMocks());
afterAll(() => service.close());

const newFund = (id) => service.propose(clerk, 'fund.create', { cap: 10 }, { id });
const give = (input) => service.propose(clerk, 'gift.create', input);

/** Puts `write` between the batch and the real tables. */
function interceptWrites(write) {
  const { writer } = OwnRecords.prototype;
  vi.spyOn(OwnRecords.prototype, 'writer').mockImplementation(function (this: OwnRecords, ...args) {
    const real = writer.apply(this, args);
    return { ...real, write: (decision) => write(decision, real) };
  });
}

it('logs a write that the store refuses as a denial of that proposal alone, which spends nothing', async () => {
  await newFund('refusing');
  const finding = { stage: 'check', rule: 'memo_check', message: 'The database refused it.' };
  interceptWrites((decision, real) =>
    decision.writes[0].data.memo === 'bad' ? { kind: 'refused', finding } : real.write(decision),
  );
  const replies = await inOneBatch(
    ['good', 'bad', 'good'].map((memo) => () => give({ fund: 'refusing', amount: 5, memo })),
  );
  expect(replies.map(({ body }) => body.outcome)).toEqual(['allowed', 'denied', 'allowed']);
  expect(await service.sql('SELECT rule FROM denials WHERE decision = $1', [replies[1].body.id])).toEqual([
    { rule: 'memo_check' },
  ]);
  expect(await service.sql(`SELECT FROM records WHERE data ->> 'fund' = 'refusing'`)).toHaveLength(2);
});

it('answers and logs a record as the store wrote it', async () => {
  await newFund('altering');
  interceptWrites(({ writes: [write], ...decision }, real) =>
    real.write({ ...decision, writes: [{ ...write, id: '17', data: { ...write.data, memo: 'default' } }] }),
  );
  const { body } = await give({ fund: 'altering', amount: 1 });
  expect(body.records).toMatchObject([{ id: '17', data: { memo: 'default' } }]);
  expect(
    await service.sql(`SELECT id, data ->> 'memo' AS memo FROM changes WHERE decision = $1`, [body.id]),
  ).toEqual([{ id: '17', memo: 'default' }]);
});

it('reads a record afresh in every batch if its lookup is not cacheable', async () => {
  await newFund('shared');
  const { recordLookup } = OwnRecords.prototype;
  let uncached;
  vi.spyOn(OwnRecords.prototype, 'recordLookup').mockImplementation(function (this: OwnRecords) {
    return (uncached ??= { ...recordLookup.call(this), isCacheable: false });
  });
  expect((await give({ fund: 'shared', amount: 1 })).body.outcome).toBe('allowed');
  await service.sql(`UPDATE records SET data = '{"cap": "1"}' WHERE id = 'shared'`);
  expect((await give({ fund: 'shared', amount: 1 })).body.outcome).toBe('denied');
});

it('reads nothing for a proposal like the last, and one round for a new one', async () => {
  await Promise.all(['known', 'unknown'].map(newFund));
  await give({ fund: 'known', amount: 1 });
  const rounds = vi.spyOn(Load.prototype, 'fill');
  expect((await give({ fund: 'known', amount: 1 })).body.outcome).toBe('allowed');
  expect(rounds).toHaveBeenCalledTimes(0);
  expect((await give({ fund: 'unknown', amount: 1 })).body.outcome).toBe('allowed');
  expect(rounds).toHaveBeenCalledTimes(1);
});
