import { describe, expect, test } from 'vitest';
import { presentHeld } from '../../../../src/server/api/approvals/present-held.js';
import { showApprovalRequest } from '../../../../src/cli/commands/approvals.js';
import { actorOf } from '../../../../src/core/decision/actor.js';
import { stringifyJson } from '../../../../src/core/values/stringify.js';
import { decodeHeld, encodeHeld } from '../../../../src/store/approvals/held-format.js';
import { compile, sandbox } from '../../../support/sandbox.js';

const stale = ['approval stale'];
const hold = 'checks: { agreed: { assert: false, effect: confirm, approvers: [finance, user] } }';

const bank = `
connectors:
  mail:
    type: http
    url: https://mail.example
    headers: { tenant: one }
    operations:
      send: { method: POST, path: /send, input: { to: string, text: string }, output: { id: string } }
roles:
  admin:
    kind: service
    grants: { wallet.create: true, wallet.update: true, payee.create: true, payee.read: true, payee.update: true, bill.create: true }
  bot:
    kind: agent
    grants:
      wallet.read: true
      bill.read: true
      payee.read: true
      draft.read: true
      payee.update: { fields: [iban] }
      transfer.create: true
      send: true
      tip: true
      sweep: true
      close: true
      make: true
      discard: true
      release: true
      offer: true
  finance: { kind: human }
  customer: { kind: human, grants: { wallet.read: record.id == actor.user_name } }
entities:
  wallet:
    fields:
      balance: { type: currency, agent_writable: The actions move it freely. }
      email: string
      open: boolean
      moved_at: { type: datetime, optional: true }
  payee: { fields: { iban: string, note: string } }
  bill: { fields: { payee: { type: reference, entity: payee } } }
  transfer:
    fields:
      bill: { type: reference, entity: bill }
      at: { type: datetime, param_binding: { bind: now } }
    ${hold}
  draft: { fields: { iban: string, released: boolean } }
  receipt: { fields: { amount: currency, text: string } }
actions:
  send:
    input:
      to: { type: reference, entity: wallet }
      amount: { type: currency, min: 0.01 }
      address: { type: string, param_binding: { bind: to.email } }
    let: { mine: 'records.wallet[actor.user_name]' }
    ${hold}
    effects:
      - { update: mine, set: { balance: mine.balance - amount, moved_at: now } }
      - { update: to, set: { balance: to.balance + amount } }
      - { call: mail.send, with: { to: address, text: mine.email } }
  tip:
    input: { to: { type: reference, entity: wallet } }
    effects: [{ update: to, set: { balance: to.balance + 1, moved_at: now } }]
  sweep:
    input: { wallets: { type: list, items: { type: reference, entity: wallet }, max_length: 5 } }
    ${hold}
    effects:
      - { create: receipt, named: made, id: 'key(wallets[0].email)', set: { amount: 1, text: 'wallets[0].email' } }
      - { create: receipt, for_each: wallets, set: { amount: item.balance, text: made.text } }
      - { update: 'wallets[0]', set: { balance: 'wallets[0].balance - wallets[0].balance' } }
  close:
    input: { wallet: { type: reference, entity: wallet } }
    ${hold}
    effects: [{ update: wallet, set: { balance: wallet.balance - 5, open: false } }]
  make:
    input: { iban: string }
    effects: [{ create: draft, id: key(actor.user_name), set: { iban: iban, released: false } }]
  discard:
    input: { draft: { type: reference, entity: draft } }
    effects: [{ delete: draft }]
  release:
    input: { draft: { type: reference, entity: draft } }
    ${hold}
    effects: [{ update: draft, set: { released: true } }]
  offer:
    input: { until: datetime, ends: datetime }
    let: { in_time: now < until }
    checks:
      in_time: { assert: in_time }
      agreed: { assert: false, effect: confirm, approvers: [finance] }
    effects: [{ create: receipt, set: { amount: 'now < ends ? 50 : 100', text: "'offer'" } }]
limits:
  discards: { count: discard, per: actor.user_name, max: 20, window: 1h }
`;

function open() {
  const world = sandbox(bank);
  const admin = world.as('root', 'admin');
  admin('wallet.create', { balance: 100, email: 'alice@home', open: true }, { id: 'alice' });
  admin('wallet.create', { balance: '73519.42', email: 'bob@secret', open: true }, { id: 'bob' });
  admin('payee.create', { iban: 'GOOD', note: '' }, { id: 'p' });
  admin('bill.create', { payee: 'p' }, { id: 'b' });
  const inbox = ({ held }, user, ...roles) => {
    const identity = { ...world.as(user, ...roles).identity, humanClient: true };
    const { contract } = world.store;
    return presentHeld(contract, decodeHeld(encodeHeld(held)), actorOf(contract, identity), held.at);
  };
  return { world, admin, inbox, bot: world.as('alice', 'bot'), fay: world.person('fay', 'finance') };
}

describe('an approval', () => {
  test.each([
    ['OTHER', stale],
    ['SAME', []],
  ])('of a record that is deleted and made again with %s finds %j', (iban, found) => {
    const { bot, fay } = open();
    const { id } = bot('make', { iban: 'SAME' });
    const held = bot('release', { draft: id });
    expect([bot('discard', { draft: id }).outcome, bot('make', { iban }).id]).toEqual(['allowed', id]);
    expect(fay.approve(held).found).toEqual(found);
  });

  test.each([
    [{ iban: 'EVIL' }, stale],
    [{ note: 'No agent can change this.' }, []],
  ])('after %j in a record two references away finds %j', (change, found) => {
    const { admin, bot, fay } = open();
    const held = bot('transfer.create', { bill: 'b' });
    admin('payee.update', change, { id: 'p' });
    expect(fay.approve(held).found).toEqual(found);
  });

  test('is stale once any other field of a written record has changed', () => {
    const { admin, bot, fay } = open();
    const held = bot('send', { to: 'bob', amount: 10 });
    admin('wallet.update', { open: false }, { id: 'bob' });
    expect(fay.approve(held).found).toEqual(stale);
  });

  test('applies its change to balances that have moved, and were stamped as they did', () => {
    const { world, bot, fay } = open();
    const held = bot('send', { to: 'bob', amount: 10 });
    world.advance(1000);
    bot('tip', { to: 'alice' });
    world.advance(1000);
    expect(fay.approve(held).outcome).toBe('allowed');
    expect(world.read('wallet', 'alice')).toMatchObject({ balance: '91.00' });
  });

  test('is stale if an agent has added to the balance of a record that it does more to', () => {
    const { bot, fay } = open();
    const held = bot('close', { wallet: 'alice' });
    bot('tip', { to: 'alice' });
    expect(fay.approve(held).found).toEqual(stale);
  });

  test('has no running balance where an agent can set the field', () => {
    const { world, admin, bot, fay } = open();
    world.store.contract = compile(
      bank.replace('send: true', 'send: true\n      wallet.update: { fields: [balance] }'),
    );
    const held = bot('send', { to: 'bob', amount: 10 });
    admin('wallet.update', { balance: 99 }, { id: 'alice' });
    expect(fay.approve(held).found).toEqual(stale);
  });

  test.each([
    ['https://mail.example', 'https://other.example', stale],
    ['path: /send', 'path: /other', stale],
    ['tenant: one', 'tenant: two', stale],
    ['text: mine.email', 'text: address', stale],
    ['  tip:\n', '  tip:\n    description: Unrelated.\n', []],
  ])('after a publish that turns %j into %j finds %j', (from, to, found) => {
    const { world, bot, fay } = open();
    const held = bot('send', { to: 'bob', amount: 10 });
    world.store.contract = compile(bank.replace(from, to));
    expect(fay.approve(held).found).toEqual(found);
  });

  test('writes the time that was shown', () => {
    const { world, bot, fay } = open();
    const held = bot('transfer.create', { bill: 'b' });
    world.advance(3_600_000);
    expect(fay.approve(held).writes[0].data).toEqual(held.held.writes[0].data);
  });

  test.each([
    ['02', '02', []],
    ['01', '02', ['check in_time']],
    ['02', '01', stale],
  ])('is judged at the present time: open until %s, cheap until %s finds %j', (until, ends, found) => {
    const { world, bot, fay } = open();
    const held = bot('offer', { until: `2026-01-01T${until}:00:00Z`, ends: `2026-01-01T${ends}:00:00Z` });
    world.advance(90 * 60_000);
    expect(fay.approve(held).found).toEqual(found);
  });
});

describe('an approver', () => {
  test("sees the change to another's record, and nothing stored in it or copied from it", () => {
    const { bot, inbox } = open();
    const item = inbox(bot('send', { to: 'bob', amount: 51 }), 'alice', 'customer');
    expect(stringifyJson(item)).not.toMatch(/735\d\d|bob@secret/);
    expect(item).toMatchObject({ input: { to: 'bob', amount: '51.00' }, withheld: ['address'] });
    expect(item.writes).toMatchObject([
      { before: { balance: '100.00' }, after: { balance: '49.00' }, change: { balance: '-51.00' } },
      { id: 'bob', change: { balance: '51.00' }, running: ['balance'], withheld: ['balance'], partial: true },
    ]);
    expect(item.calls).toMatchObject([{ arguments: { text: 'alice@home' }, withheld: ['to'] }]);
    expect(showApprovalRequest(item).join('\n')).toMatch(/balance changes by "51.00".*to is withheld/s);
  });

  test('sees nothing of it by way of an id, a loop, an earlier write or a change', () => {
    const { bot, inbox } = open();
    const item = inbox(bot('sweep', { wallets: ['bob', 'alice'] }), 'alice', 'customer');
    expect(stringifyJson(item)).not.toMatch(/735\d\d|secret/);
    expect(item.writes.map(({ after }) => after)).toEqual([{ amount: '1.00' }, {}, { amount: '100.00' }, {}]);
  });

  test('who may read nothing still sees what was proposed and what is set', () => {
    const { bot, inbox } = open();
    const { id } = bot('make', { iban: 'STORED' });
    const item = inbox(bot('release', { draft: id }), 'fay', 'finance');
    expect([item.input, item.writes[0].before, item.writes[0].after]).toEqual([
      { draft: id },
      {},
      { released: true },
    ]);
  });
});
