import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { publishCommand } from '../../../../src/cli/commands/publish/command.js';
import { replayCommand } from '../../../../src/cli/commands/replay/command.js';
import { Countersign, type ChangedDecision } from '../../../../src/client/index.js';
import { runCommand } from '../../../support/command.js';
import { startTestService, type TestService } from '../../../support/service.js';

interface Parts {
  amount?: string;
  checks?: string;
  limits?: string;
  fields?: string;
  referrers?: string;
  tip?: string;
}

const contractOf = ({
  amount = '',
  checks = '',
  limits = '',
  fields = '',
  referrers = '',
  tip = '',
}: Parts = {}) => `
roles:
  agent: { kind: agent, grants: { order.read: true, card.read: true, payment.read: true, payment.create: true, tip: true, charge: true } }
  office: { kind: service, grants: { order.create: true, order.update: true, order.read: true, card.create: true, payment.read: true, payment.delete: true } }
  approver: { kind: human, grants: { order.read: true, payment.read: true } }
  boss: { kind: human, grants: { order.read: true, payment.read: true } }
  operator: { kind: human, grants: { contract.publish: true, audit.read: true, agents.freeze: true } }
  publisher: { kind: human, grants: { contract.publish: true } }
  cards: { kind: human, grants: { card.read: true } }
entities:
  card: { fields: { pin: { type: string, sensitive: true } } }
  order:
    fields:
      total: { type: currency, min: 0 }
      open: { type: boolean }
      ${fields}
    ${referrers}
  payment:
    fields:
      order: { type: reference, entity: order, param_binding: { immutable_after_set: true } }
      amount: { type: currency, min: 0 ${amount} }
    checks:
      large: { assert: amount <= 500, effect: confirm, approvers: approver }
      ${checks}
  note: { fields: { amount: { type: currency, min: 0 } } }
actions:
  tip:
    input:
      order: { type: reference, entity: order }
      amount: { type: currency, min: 0 ${tip} }
    effects: [{ create: note, set: { amount: amount } }]
  charge:
    input: { card: { type: reference, entity: card } }
    checks: { set: { assert: "card.pin != ''" } }
    effects: [{ create: note, set: { amount: '1' } }]
limits:
  weekly: { sum: payment.amount, per: actor.user_name, max: 5000, window: 7d }
  ${limits}
`;
const daily = (more = '') =>
  `daily: { sum: payment.amount, per: actor.user_name, max: 100, window: 24h ${more} }`;
const draws = ', param_binding: { draws_down: order.total }';
const filesOf = (text: string) => [{ path: 'contract.yaml', text }];

let service: TestService;
let scenes = 0;

beforeAll(async () => {
  service = await startTestService({ contract: contractOf() });
});
afterAll(() => service.close());

const person = (name: string, roles: string | string[]) => service.token(name, roles, { azp: 'console' });

async function mark() {
  await setTimeout(3);
  const since = new Date().toISOString();
  await setTimeout(3);
  return since;
}

async function office(action: string, input: object, id: string) {
  const reply = await service.propose(await service.token('office', 'office'), action, input, { id });
  expect(reply.status, reply.text).toBe(200);
}

/** A user and an order of their own, and a replay of what follows. */
async function scene(total = 100) {
  const [user, order] = [`user${++scenes}`, `order${scenes}`];
  await office('order.create', { total, open: true }, order);
  const agent = await service.agent(user);
  const ids: string[] = [];
  let since = await mark();
  return {
    ids,
    order,
    async begin() {
      since = await mark();
    },
    async act(action: string, input: object) {
      const { body } = await service.propose(agent, action, input);
      ids.push(body.id);
      return body;
    },
    pay(amount: number) {
      return this.act('payment.create', { order, amount });
    },
    async replay(text: string, roles = ['operator']) {
      const client = new Countersign({ url: service.url, token: await person('op', roles) });
      const changed: ChangedDecision[] = [];
      const report = await client.replay(filesOf(text), { since, onChanged: (each) => changed.push(each) });
      const changes = changed.map(
        ({ decision, was, now, rules }) =>
          `${ids.indexOf(decision)} ${was}>${now} ${rules.map(({ rule }) => rule).join()}`,
      );
      return { ...report, changes };
    },
  };
}

async function review(id: string, verdict: string) {
  return (await service.call(await person('carol', 'approver'), 'POST', `/v1/proposals/${id}/${verdict}`, {}))
    .body;
}

async function publish(text: string) {
  const reply = await service.call(await person('op', 'operator'), 'POST', '/v1/contracts', {
    files: filesOf(text),
  });
  expect(reply.status, reply.text).toBe(200);
}

describe('limits', () => {
  test('what is newly denied or held spends nothing, and nothing is logged', async () => {
    const s = await scene();
    for (const amount of [60, 70, 30, -1]) await s.pay(amount);
    const head = await service.sql('SELECT size FROM log_head');
    const report = await s.replay(contractOf({ limits: daily() }));
    expect(report).toMatchObject({ changes: ['1 allowed>denied daily'], replayed: 3, untold: { denied: 1 } });
    expect(report.rules).toMatchObject([{ rule: 'daily', count: 1, examples: [{ decision: s.ids[1] }] }]);
    const held = await s.replay(contractOf({ limits: daily(', effect: confirm, approvers: approver') }));
    expect(held.changes).toEqual(['1 allowed>pending daily']);
    expect(await service.sql('SELECT size FROM log_head')).toEqual(head);
  });

  test('all that was really spent before the span counts, approvals too', async () => {
    const s = await scene();
    await review((await s.pay(600)).id, 'approve');
    await s.begin();
    await s.pay(10);
    expect((await s.replay(contractOf({ limits: daily() }))).changes).toEqual(['1 allowed>denied daily']);
  });

  test('a new freeze denies what follows', async () => {
    const s = await scene();
    for (const amount of [160, 1]) await s.pay(amount);
    const { changes } = await s.replay(contractOf({ limits: daily(', effect: freeze') }));
    expect(changes).toEqual(['0 allowed>denied daily', '1 allowed>denied frozen']);
  });
});

describe('totals', () => {
  test('a new draw starts from what the records held', async () => {
    const s = await scene();
    await s.pay(50);
    await s.begin();
    for (const amount of [30, 40, 20, 1]) await s.pay(amount);
    const { changes } = await s.replay(contractOf({ amount: draws }));
    expect(changes).toEqual(['2 allowed>denied draws_down', '4 allowed>denied draws_down']);
  });

  test("a new draw by an action's input counts its earlier requests", async () => {
    const s = await scene();
    await s.act('tip', { order: s.order, amount: 50 });
    await s.begin();
    for (const amount of [60, 50]) await s.act('tip', { order: s.order, amount });
    expect((await s.replay(contractOf({ tip: draws }))).changes).toEqual(['1 allowed>denied draws_down']);
  });
});

describe('records', () => {
  test('are read as they were', async () => {
    const s = await scene();
    await office('order.update', { open: false }, s.order);
    await s.pay(1);
    await office('order.update', { open: true }, s.order);
    await s.pay(1);
    expect((await s.replay(contractOf({ checks: 'open: { assert: order.open }' }))).changes).toEqual([
      '0 allowed>denied open',
    ]);
  });

  test('referrers include those that have since gone, and none that came later', async () => {
    const s = await scene();
    const first = await s.pay(1);
    await s.begin();
    await s.pay(2);
    await office('payment.delete', {}, first.records[0]?.id ?? '');
    await s.pay(3);
    const referrers = 'referrers: { payments: { from: payment.order, max_length: 10 } }';
    const checks = `first: { assert: "order.payments.all(each, each.amount != 1 && each.amount != 3)", on: [create] }`;
    expect((await s.replay(contractOf({ referrers, checks }))).changes).toEqual(['1 allowed>denied first']);
  });

  test('get the renames and defaults that publishing would give them', async () => {
    const s = await scene();
    for (const amount of [5, 50]) await s.pay(amount);
    const draft = contractOf({
      fields: 'cap: { type: currency, default: 10 }',
      checks: 'cap: { assert: amount <= order.cap }',
    });
    expect((await s.replay(draft)).changes).toEqual(['1 allowed>denied cap']);
    const renamed = draft
      .replace('  tip:\n', '  give:\n    renamed_from: tip\n')
      .replace('tip: true', 'give: true');
    await s.act('tip', { order: s.order, amount: 1 });
    expect(await s.replay(renamed)).toMatchObject({ replayed: 3, changes: ['1 allowed>denied cap'] });
  });
});

describe('approvals', () => {
  test('are given again, by the same people', async () => {
    const s = await scene();
    await review((await s.pay(600)).id, 'approve');
    await review((await s.pay(700)).id, 'reject');
    expect(await s.replay(contractOf())).toMatchObject({ changes: [], replayed: 2, untold: { not_kept: 1 } });
    const replay = async (from: string, to: string) =>
      (await s.replay(contractOf().replace(from, to))).changes;
    expect(await replay('approvers: approver', 'approvers: boss')).toEqual(['0 allowed>pending large']);
    expect(await replay('<= 500', '<= 900')).toEqual(['0 pending>allowed large']);
    expect(await replay('max: 5000', 'max: 50')).toEqual(['0 pending>denied weekly']);
  });
});

describe('access', () => {
  test('it needs audit.read too', async () => {
    await expect((await scene()).replay(contractOf(), ['publisher'])).rejects.toMatchObject({
      code: 'forbidden',
    });
  });

  test('a draft cannot ask about a sensitive value that the caller may not read', async () => {
    await office('card.create', { pin: '1234' }, 'c1');
    const s = await scene();
    await s.act('charge', { card: 'c1' });
    const guess = (pin: string) => contractOf().replace(`card.pin != ''`, `card.pin != '${pin}'`);
    for (const pin of ['1234', '9999'])
      expect(await s.replay(guess(pin))).toMatchObject({ changes: [], untold: { sensitive: 1 } });
    // The caller may read orders, and the draft gives that name to cards.
    const swapped = guess('1234')
      .replace(/\b(card|order)\b/g, (name) => (name === 'card' ? 'order' : 'card'))
      .replace('  order: { fields:', '  order: { renamed_from: card, fields:')
      .replace('  card:\n    fields:', '  card:\n    renamed_from: order\n    fields:')
      .replace('input: { order: {', 'input: { order: { renamed_from: card,');
    expect(await s.replay(swapped, ['operator', 'boss'])).toMatchObject({
      changes: [],
      untold: { sensitive: 1 },
    });
    expect((await s.replay(guess('1234'), ['operator', 'cards'])).changes).toEqual(['0 allowed>denied set']);
    expect(await s.replay(contractOf({ limits: daily() }))).toMatchObject({ replayed: 1 });
  });

  test('a draft that asks nothing new of a sensitive value is replayed, wherever its lines stand', async () => {
    await office('card.create', { pin: '1234' }, 'c2');
    const s = await scene();
    await s.act('charge', { card: 'c2' });
    const draft = contractOf({ limits: daily() });
    const renamed = draft
      .replace('charge: true', 'bill: true')
      .replace('  charge:\n', '  bill:\n    renamed_from: charge\n');
    for (const text of [`# A comment.${draft}`, draft.replaceAll('\n', '\r\n'), renamed])
      expect(await s.replay(text)).toMatchObject({ replayed: 1, changes: [] });
    expect(await s.replay(renamed.replace("!= ''", "!= '1234'"))).toMatchObject({
      changes: [],
      untold: { sensitive: 1 },
    });
  });

  test('a time that cannot be read is refused', async () => {
    const reply = await service.call(await person('op', 'operator'), 'POST', '/v1/replays', {
      files: filesOf(contractOf()),
      since: 'lately',
    });
    expect([reply.status, reply.body.detail]).toEqual([400, expect.stringContaining('7d')]);
  });
});

test('the commands print it', async () => {
  const since = await mark();
  const s = await scene();
  await s.pay(101);
  const dir = await mkdtemp(join(tmpdir(), 'countersign-replay-'));
  await writeFile(join(dir, 'contract.yaml'), contractOf({ limits: daily() }));
  const at = ['--url', service.url, '--token', await person('op', 'operator')];
  const json = JSON.parse(
    await runCommand(replayCommand(), dir, '--since', since, '--json', ...at),
  ) as object;
  expect(json).toMatchObject({
    changed: [{ decision: s.ids[0], was: 'allowed', now: 'denied' }],
    newly: { denied: 1 },
  });
  expect(await runCommand(replayCommand(), dir, '--since', since, ...at)).toContain('1 newly denied: daily');
  expect(await runCommand(publishCommand(), dir, '--dry-run', '--replay', since, ...at)).toContain(
    '1 newly denied: daily',
  );
  await rm(dir, { recursive: true });
});

describe('a log with a past', () => {
  test('stored readings stand in for requests that have expired', async () => {
    const s = await scene();
    await s.pay(90);
    await service.sql('DELETE FROM kept_requests');
    await s.begin();
    await s.pay(20);
    const tighter = await s.replay(contractOf().replace('max: 5000', 'max: 100'));
    expect(tighter).toMatchObject({ changes: ['1 allowed>denied weekly'], incomplete_limits: [] });
    const counted = await s.replay(
      contractOf({ limits: 'tips: { count: tip, per: actor.user_name, max: 1, window: 1h }' }),
    );
    expect(counted.incomplete_limits).toEqual(['tips']);
  });

  test.each([1, 2])('replaying the active contract changes nothing (seed %i)', async (seed) => {
    const active = contractOf({
      amount: draws,
      tip: draws,
      limits: daily(', effect: confirm, approvers: approver'),
    });
    await publish(active);
    const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
    const all = [await scene(400), await scene(400), await scene(400)] as const;
    const waiting: string[] = [];
    for (let step = 0; step < 20; step++) {
      if (step === 4) await all[0].begin();
      const acts = all.map((s) =>
        random(3) > 0 ? s.pay(random(70)) : s.act('tip', { order: s.order, amount: random(40) }),
      );
      for (const { id, outcome } of await Promise.all(acts)) if (outcome === 'pending') waiting.push(id);
      const held = random(3) > 0 && waiting.shift();
      if (held) await review(held, random(4) > 0 ? 'approve' : 'reject');
    }
    const report = await all[0].replay(active);
    expect(report.changes).toEqual([]);
    expect(report.replayed).toBeGreaterThan(25);
    expect(['denied', 'not_kept', 'held_earlier']).toEqual(
      expect.arrayContaining(Object.keys(report.untold)),
    );
  });

  test('a span may hold a publish that renames an anchor', async () => {
    const s = await scene();
    for (const amount of [20, 45, 30]) await s.pay(amount);
    const limits = daily(', effect: confirm, approvers: approver');
    const renamed = contractOf({ amount: draws, tip: draws, limits })
      .replace('total: { type: currency,', 'price: { renamed_from: total, type: currency,')
      .replaceAll('order.total', 'order.price');
    await publish(renamed);
    await s.pay(5);
    expect(await s.replay(renamed)).toMatchObject({ changes: [], replayed: 4 });
    const draft = renamed.replace('large:', 'odd: { assert: amount != 45 }\n      large:');
    expect((await s.replay(draft)).changes).toEqual(['1 allowed>denied odd']);
  });
});
