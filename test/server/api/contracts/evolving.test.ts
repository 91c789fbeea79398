import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { StagedRecords } from '../../../../src/store/records/staged-records.js';
import { Staging } from '../../../../src/store/records/staging.js';
import { startTestService } from '../../../support/service.js';
import { filesOf } from './shop.js';

/** The back office may do all to each entity. `bot` is the grants of an agent role. */
function contractOf(entities: Record<string, string>, { bot = '', rest = '', office = '' } = {}) {
  const grants = Object.keys(entities).flatMap((name) =>
    ['create', 'update', 'delete', 'read'].map((verb) => `${name}.${verb}: true`),
  );
  return `
roles:
  office: { kind: service, grants: { ${grants.join()}, contract.publish: true, audit.read: true, conversation.open: true, ${office} } }
  boss: { kind: human, grants: {} }
  bot: { kind: agent, grants: { ${bot} } }
entities:
${Object.entries(entities)
  .map(([name, text]) => `  ${name}: { ${text} }`)
  .join('\n')}
${rest}`;
}
const member = (fields: string, options = {}) => contractOf({ member: `fields: { ${fields} }` }, options);

async function start(contract: string) {
  const service = await startTestService({ contract });
  onTestFinished(async () => {
    vi.restoreAllMocks();
    await service.close();
  });
  const office = await service.token('olga', 'office');
  const post = async (text, rest = {}) =>
    (await service.call(office, 'POST', '/v1/contracts', { files: filesOf(text), ...rest })).body;
  const propose = async (action, id, input = {}) =>
    (await service.propose(office, action, input, id ? { id } : {})).body;
  return {
    service,
    office,
    post,
    propose,
    async publish(text, rest = {}) {
      const body = await post(text, rest);
      expect(body).toMatchObject({ changed: true });
      return body.migration;
    },
    refusal: async (text) => (await post(text)).examples?.[0].reason,
    async write(action, id, input = {}) {
      expect(await propose(action, id, input)).toMatchObject({ outcome: 'allowed' });
    },
    get: async (path, token = office) => (await service.call(token, 'GET', `/v1/${path}`)).body,
    data: async (path) => (await service.call(office, 'GET', `/v1/records/${path}`)).body.data,
    load: async (entity, id, input) =>
      (await service.call(office, 'POST', `/v1/imports/${entity}`, { rows: [{ id, input }] })).body
        .results[0],
  };
}

describe('one publish', () => {
  it('renames, fills, removes and computes, as its preview says, and logs each record', async () => {
    const s = await start(
      member(
        'level: { type: enum, values: [gold, basic] }, fax: { type: boolean, optional: true }, n: integer, home: { type: list, items: { type: object, fields: { zip: string } } }',
      ),
    );
    await s.write('member.create', 'm1', { level: 'gold', fax: true, n: 2, home: [{ zip: '1' }] });
    await s.write('member.create', 'm2', { level: 'basic', n: 3, home: [] });
    const next = member(
      `tier: { type: enum, values: [{ value: top, renamed_from: gold }, basic], renamed_from: level },
      channel: { type: string, default: 007 }, n: integer, twice: { type: integer, param_binding: { bind: n * 2 } },
      home: { type: list, items: { type: object, fields: { code: { type: string, renamed_from: zip } } } }`.replaceAll(
        '\n',
        '',
      ),
    );
    const preview = await s.publish(next, { dry_run: true });
    expect(preview).toEqual({
      renamed: [
        { from: 'member.level', to: 'member.tier' },
        { from: 'member.home.zip', to: 'member.home.code' },
        { from: 'member.level.gold', to: 'member.tier.top' },
      ],
      removed: [{ field: 'member.fax', records: 1 }],
      changed: [{ entity: 'member', records: 2 }],
    });
    expect(await s.data('member/m1')).toHaveProperty('level');
    expect(await s.publish(next)).toEqual(preview);

    const now = { tier: 'top', channel: '007', n: 2, twice: 4, home: [{ code: '1' }] };
    expect(await s.get('records/member/m1')).toMatchObject({ version: 2, data: now });
    const feed = (await s.get('changes')).items.filter(({ id }) => id === 'm1');
    expect(feed.map(({ version, data }) => [version, data])).toEqual([
      [1, { tier: 'top', n: 2, home: [{ code: '1' }] }],
      [2, now],
    ]);
    const [{ leaf }] = await s.service.sql(
      `SELECT leaf FROM log_entries WHERE decision = '${feed[1].decision}'`,
    );
    expect(JSON.parse(leaf)).toMatchObject({
      action: 'contract:migrate',
      actor: 'olga',
      records: [{ id: 'm1' }, { id: 'm2' }],
    });
    expect(await s.service.sql('SELECT * FROM staged_records')).toEqual([]);
    await s.write('member.create', 'm3', { tier: 'basic', n: 1, home: [] });
    expect(await s.data('member/m3')).toMatchObject({ channel: '007' });
  });

  it('swaps once, however long the keys stay, and shows each reader only their own history', async () => {
    const scoped = (field) => ({ bot: `member.read: record.${field} == actor.id` });
    const s = await start(member('a: string, b: string', scoped('a')));
    await s.write('member.create', 'm', { a: 'ann', b: 'bob' });
    await s.write('member.create', 'gone', { a: 'ann', b: 'bob' });
    await s.write('member.delete', 'gone');
    const swapped = 'a: { type: string, renamed_from: b }, b: { type: string, renamed_from: a }';
    await s.publish(member(swapped, scoped('b')));
    expect(
      await s.publish(member(`${swapped}, c: { type: date, optional: true }`, scoped('b'))),
    ).toBeUndefined();
    expect(await s.data('member/m')).toEqual({ a: 'bob', b: 'ann' });
    for (const [user, records, changes] of [
      ['ann', 1, 4],
      ['bob', 0, 0],
    ] as const) {
      const token = await s.service.token(user, 'bot');
      expect((await s.get('records/member', token)).items).toHaveLength(records);
      expect((await s.get('changes', token)).items).toHaveLength(changes);
    }
  });

  it('follows a chain of names, and goes back with the earlier contract', async () => {
    const s = await start(member('a: string'));
    await s.write('member.create', 'm', { a: 'x' });
    await s.publish(member('c: { type: string, renamed_from: [b, a] }'));
    expect(await s.data('member/m')).toEqual({ c: 'x' });
    await s.publish(member('a: string'));
    expect(await s.data('member/m')).toEqual({ a: 'x' });
  });

  it('loses no field by a slip, and changes no sensitivity by a rename', async () => {
    const secret = 'pin: { type: string, sensitive: true }';
    const s = await start(member(`note: string, ${secret}`));
    await s.write('member.create', 'm', { note: 'x', pin: '1234' });
    expect(
      await s.refusal(member(`memo: { type: string, default: '', renamed_from: ntoe }, ${secret}`)),
    ).toContain('If it is now memo');
    expect(await s.refusal(member(`memo: { type: string, optional: true }, ${secret}`))).toContain(
      'would be lost',
    );
    expect(await s.refusal(member('note: string, code: { type: string, renamed_from: pin }'))).toContain(
      'stored as sensitive',
    );
    expect(
      await s.refusal(member(`memo: { type: string, sensitive: true, renamed_from: note }, ${secret}`)),
    ).toContain('unencrypted');
    await s.publish(
      contractOf({
        client:
          'renamed_from: member, removed: note, fields: { memo: { type: string, optional: true }, code: { type: string, sensitive: true, renamed_from: pin } }',
      }),
    );
    expect(await s.data('client/m')).toEqual({ code: '1234' });
    expect((await s.get('changes')).items.map(({ entity, data }) => [entity, data])).toEqual(
      Array(2).fill(['client', { code: '1234' }]),
    );
    expect(
      JSON.stringify(await s.service.sql('SELECT data FROM records UNION ALL SELECT data FROM changes')),
    ).not.toContain('1234');
  });

  it('computes a changed bind from other records, and leaves one that is only respelt', async () => {
    const shop = (price, bind, from = '') =>
      contractOf({
        item: `fields: { ${price}: { type: integer, ${from} } }`,
        line: `fields: { item: { type: reference, entity: item }, paid: { type: integer, param_binding: { bind: ${bind} } } }`,
      });
    const s = await start(shop('price', 'item.price'));
    await s.write('item.create', 'i', { price: 5 });
    await s.write('line.create', 'l', { item: 'i' });
    await s.write('item.update', 'i', { price: 7 });
    await s.publish(shop('cost', 'item.cost', 'renamed_from: price'));
    expect(await s.data('line/l')).toMatchObject({ paid: 5 });
    await s.publish(shop('fee', 'item.fee + 1', 'renamed_from: cost'));
    expect(await s.data('line/l')).toMatchObject({ paid: 8 });
    expect(await s.refusal(shop('fee', 'item.fee * 9223372036854775807'))).toContain('computed');
  });
});

describe('across a rename', () => {
  it.each([
    ['in the same publish', false],
    ['later', true],
  ])('a field that draws again %s counts each increase once, also of deleted records', async (_, pauses) => {
    const shop = (isRenamed, draws) => {
      const [pay, of, amount] = isRenamed ? ['refund', 'order', 'sum'] : ['pay', 'of', 'amount'];
      const from = (name) => (isRenamed ? `renamed_from: ${name},` : '');
      const binding = draws ? `, param_binding: { draws_down: ${of}.total }` : '';
      return contractOf({
        order: 'fields: { total: integer }',
        [pay]: `${from('pay')} fields: { ${of}: { ${from('of')} type: reference, entity: order }, ${amount}: { ${from('amount')} type: integer, min: 0 ${binding} } }`,
      });
    };
    const s = await start(shop(false, true));
    await s.write('order.create', 'o', { total: 100 });
    await s.write('pay.create', 'kept', { of: 'o', amount: 10 });
    await s.publish(shop(false, false));
    await s.write('pay.create', 'gone', { of: 'o', amount: 50 });
    await s.write('pay.delete', 'gone');
    await s.write('pay.update', 'kept', { amount: 15 });
    if (pauses) await s.publish(shop(true, false));
    await s.publish(shop(true, true));
    expect((await s.propose('refund.create', 'x', { order: 'o', sum: 36 })).outcome).toBe('denied');
    await s.write('refund.create', 'x', { order: 'o', sum: 35 });
  });

  it('what an action drew under its former name is not counted again when the field begins to draw', async () => {
    const shop = (action, from, onField) => {
      const draws = 'param_binding: { draws_down: of.total }';
      const parts = (more) =>
        `{ of: { type: reference, entity: order }, amount: { type: integer, min: 0, ${more} } }`;
      return contractOf(
        { order: 'fields: { total: integer }', pay: `fields: ${parts(onField ? draws : '')}` },
        {
          office: `${action}: true`,
          rest: `actions:\n  ${action}: { ${from} input: ${parts(onField ? '' : draws)}, effects: [{ create: pay, set: { of: of, amount: amount } }] }`,
        },
      );
    };
    const s = await start(shop('send', '', false));
    await s.write('order.create', 'o', { total: 100 });
    await s.write('send', undefined, { of: 'o', amount: 40 });
    await s.publish(shop('wire', 'renamed_from: send,', true));
    expect((await s.propose('wire', undefined, { of: 'o', amount: 61 })).outcome).toBe('denied');
    await s.write('wire', undefined, { of: 'o', amount: 60 });
  });

  it('totals, windows, references and import baselines hold', async () => {
    const shop = ([order, total, other, pay, amount], was?) => {
      const from = (at) => (was ? `renamed_from: ${was[at]},` : '');
      return contractOf(
        {
          [order]: `${from(0)} fields: { ${total}: { ${from(1)} type: integer }, ${other}: { ${from(2)} type: integer } }`,
          [pay]: `${from(3)} fields: { of: { type: reference, entity: ${order} }, ${amount}: { ${from(4)} type: integer, min: 0, param_binding: { draws_down: of.${total} } } }`,
        },
        {
          rest: `limits:\n  ${amount}: { sum: ${pay}.${amount}, per: actor.id, roles: [office], max: 150, window: 1d }`,
        },
      );
    };
    const before = ['order', 'total', 'cap', 'pay', 'amount'];
    const s = await start(shop(before));
    for (const id of ['o', 'p', 'gone']) await s.load('order', id, { total: 100, cap: 1 });
    await s.write('order.delete', 'gone');
    await s.write('order.update', 'o', { cap: 0 });
    await s.write('pay.create', 'x', { of: 'o', amount: 70 });
    // The two entities swap their names, and so do two fields.
    await s.publish(shop(['pay', 'cap', 'total', 'order', 'sum'], before));

    const rule = async (...args) => (await s.propose(...args)).findings[0]?.rule;
    expect(await rule('order.create', 'y', { of: 'o', sum: 31 })).toBe('draws_down');
    expect(await rule('order.create', 'y', { of: 'p', sum: 81 })).toBe('sum');
    expect(await rule('pay.delete', 'o')).toBe('referenced');
    await s.write('order.create', 'y', { of: 'o', sum: 30 });
    expect(await s.load('pay', 'o', { cap: 100, total: 1 })).toEqual({
      result: 'unchanged',
      kept: ['total'],
    });
    expect(await s.load('pay', 'gone', { cap: 100, total: 1 })).toEqual({
      result: 'unchanged',
      kept: ['id'],
    });
  });

  it('a held proposal goes stale, a rejection stands, and an agent’s text stays marked', async () => {
    const desk = (action, input, from = '') =>
      member(input.replace('NAME', 'body'), {
        bot: `${action}: true, member.create: true`,
        rest: `actions:\n  ${action}: { ${from} input: { a: integer }, checks: { big: { assert: a < 5, effect: confirm, approvers: [boss] } }, effects: [{ create: member, set: { ${input.split(':')[0]}: "'x'" } }] }`,
      });
    const s = await start(desk('send', 'note: string'));
    const [bot, boss] = [
      await s.service.token('ann', 'bot'),
      await s.service.token('bob', 'boss', { client_id: 'console' }),
    ];
    const review = async (id, verdict) =>
      (await s.service.call(boss, 'POST', `/v1/proposals/${id}/${verdict}`, {})).body;
    const ask = async (action, a) => (await s.service.propose(bot, action, { a })).body;
    const [held, rejected] = [await ask('send', 6), await ask('send', 7)];
    await review(rejected.id, 'reject');
    await s.service.propose(bot, 'member.create', { note: 'hello' });

    await s.publish(desk('send', 'memo: { type: string, renamed_from: note }'));
    expect(await review(held.id, 'approve')).toMatchObject({
      outcome: 'denied',
      findings: [{ rule: 'stale' }],
    });
    expect((await s.get('records/member')).items[0].untrusted).toEqual({ memo: 'agent' });
    await s.publish(desk('wire', 'memo: string', 'renamed_from: send,'));
    expect(await ask('wire', 7)).toMatchObject({ outcome: 'denied', findings: [{ rule: 'rejected' }] });
  });

  it('a conversation stays pinned to its records', async () => {
    const named = (name, from = '') =>
      contractOf({ [name]: `${from} fields: { n: integer }` }, { bot: `${name}.read: true` });
    const s = await start(named('member'));
    for (const id of ['mine', 'other']) await s.write('member.create', id, { n: 1 });
    const body = { token: await s.service.token('ann', 'bot'), pins: { member: ['mine'] } };
    const { handle } = (await s.service.call(s.office, 'POST', '/v1/conversations', body)).body;
    await s.publish(named('client', 'renamed_from: member,'));
    expect((await s.get('records/client', handle)).items).toMatchObject([{ id: 'mine' }]);
  });

  it('a window that is kept by a renamed value is not forgotten unasked', async () => {
    const limited = (values) =>
      member(`kind: { type: enum, values: [${values}] }`, {
        rest: 'limits:\n  few: { count: member.create, per: kind, roles: [office], max: 1, window: 1d }\n  all: { count: member.create, per: actor.user_name, roles: [office], max: 9, window: 1d }',
      });
    const s = await start(limited('a'));
    await s.write('member.create', 'm', { kind: 'a' });
    expect(await s.post(limited('{ value: b, renamed_from: a }'))).toMatchObject({
      code: 'history_would_restart',
    });
  });
});

describe('while it is under way', () => {
  const [before, after] = ['a: string', 'b: { type: string, renamed_from: a }'];

  it('writes go on, and are migrated too', async () => {
    const s = await start(member(before));
    for (const id of ['changed', 'gone']) await s.write('member.create', id, { a: 'old' });
    const { catchUp } = Staging.prototype;
    vi.spyOn(Staging.prototype, 'catchUp').mockImplementationOnce(async function (this: Staging, ...args) {
      const count = await catchUp.apply(this, args);
      await s.write('member.update', 'changed', { a: 'new' });
      await s.write('member.delete', 'gone');
      await s.write('member.create', 'added', { a: 'new' });
      return count;
    });
    expect(await s.publish(member(after))).toMatchObject({ changed: [{ records: 2 }] });
    expect((await s.get('records/member')).items).toMatchObject([
      { id: 'added', data: { b: 'new' } },
      { id: 'changed', version: 3, data: { b: 'new' } },
    ]);
  });

  it('a failure before the switch changes nothing', async () => {
    const s = await start(member(before));
    await s.write('member.create', 'm', { a: 'x' });
    vi.spyOn(Staging.prototype, 'finish').mockRejectedValueOnce(new Error('cut off'));
    expect(await s.post(member(after))).toMatchObject({ status: 500 });
    expect(await s.data('member/m')).toEqual({ a: 'x' });
    expect(await s.service.sql('SELECT * FROM staged_records')).toEqual([]);
  });

  it.each([
    ['a rename', after, 'b'],
    ['a new index', before, 'a'],
  ])('a failure after the switch to %s leaves all of it in force', async (_, fields, name) => {
    const s = await start(member(before));
    for (const id of ['read', 'written', 'listed', 'left']) await s.write('member.create', id, { a: id });
    const { settle } = StagedRecords.prototype;
    const cut = vi.spyOn(StagedRecords.prototype, 'settle').mockImplementation(function (
      this: StagedRecords,
      ...args
    ) {
      return this.mayBePending(args[0]) ? Promise.reject(new Error('cut off')) : settle.apply(this, args);
    });
    const next = member(fields, { bot: `member.read: record.${name} == actor.id` });
    await s.post(next);
    cut.mockRestore();
    const staged = async () =>
      (await s.service.sql('SELECT id FROM staged_records ORDER BY id')).map(({ id }) => id);
    expect(await staged()).toHaveLength(4);

    expect(await s.data('member/read')).toEqual({ [name]: 'read' });
    await s.write('member.update', 'written', { [name]: 'listed' });
    const listed = await s.get('records/member', await s.service.token('listed', 'bot'));
    expect(listed.items.map(({ id }) => id)).toEqual(['listed', 'written']);
    expect(await staged()).toEqual(['left']);
    await s.post(next);
    expect(await staged()).toEqual([]);
    expect(await s.service.sql("SELECT FROM record_terms WHERE term LIKE '%written'")).toEqual([]);
  });
});

it('gives a default to an input, and to what an effect creates', async () => {
  const fields = `n: integer, day: { type: date, default: 2026-01-02 }, at: { type: datetime, default: 2026-01-02T03:04:05Z }, fee: { type: decimal, default: -1.50 }, tags: { type: list, items: string, default: [] }, box: { type: object, fields: { big: boolean }, default: { big: true } }, kind: { type: enum, values: [a], default: a }`;
  const rest =
    'actions:\n  join: { input: { n: { type: integer, default: 3 } }, effects: [{ create: member, set: { n: n } }] }';
  const s = await start(member(fields, { rest, office: 'join: true' }));
  expect((await s.propose('join')).records[0].data).toMatchObject({
    n: 3,
    day: '2026-01-02',
    fee: '-1.5',
    tags: [],
    box: { big: true },
    kind: 'a',
  });
  expect(
    (await s.get('actions')).items.find(({ action }) => action === 'member.create').input_schema.required,
  ).toEqual(['n']);
  expect((await s.post(member('n: { type: integer, max: 2, default: 3 }'))).diagnostics).toMatchObject([
    { code: 'invalid_default' },
  ]);
});
