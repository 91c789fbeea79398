import type { Terms } from './terms.js';

const money = { type: 'currency', min: 0 };
const reference = (entity: string) => ({ type: 'reference', entity });
const drawing = (anchor: string) => ({ param_binding: { draws_down: anchor } });
const owner = { type: 'string', param_binding: { bind: 'actor.user_name' } };
const isOwn = 'record.owner == actor.user_name';
const granting = (names: string[], value: unknown = true) =>
  Object.fromEntries(names.map((name) => [name, value]));

/** The contract as JSON, which is YAML too. `origin` is the stand-in provider's. */
export function contractText(terms: Terms, origin: string): string {
  const [entities, actions] = [entitiesOf(terms), actionsOf(terms)];
  return JSON.stringify({
    roles: rolesOf(terms, Object.keys(entities), Object.keys(actions)),
    connectors: connectorsOf(terms, origin),
    entities,
    actions,
    limits: limitsOf(terms),
  });
}

function rolesOf(terms: Terms, entities: string[], actions: string[]) {
  const owned = [
    'order',
    'voucher',
    'payout',
    'card',
    'transfer',
    'contact',
    'sale',
    'budget',
    'booking',
    'payment',
  ];
  const stocked = [
    'order',
    'card',
    'wallet',
    'contact',
    'sale',
    'profile',
    'rate',
    'budget',
    'blocked',
    'node',
    'share',
  ];
  const ownWallet = { 'wallet.read': 'record.id == actor.user_name' };
  const reads = granting(entities.map((name) => `${name}.read`));
  const agent = {
    ...granting(
      owned.map((name) => `${name}.read`),
      isOwn,
    ),
    ...granting(actions.filter((name) => !['chain', 'walk'].includes(name))),
    ...granting([
      'booking.create',
      'payment.create',
      ...(terms.spenders === 'credit' ? [] : ['voucher.create']),
    ]),
    ...ownWallet,
    'blocked.read': 'record.confidential == false',
    'booking.update': { when: isOwn, fields: ['nights'] },
    'card.update': { when: isOwn, fields: terms.loophole === 'writable cap' ? ['label', 'cap'] : ['label'] },
  };
  const office = [
    ...stocked.map((name) => `${name}.create`),
    'wallet.update',
    'share.update',
    'node.update',
    'chain',
    'walk',
  ];
  return {
    agent: { kind: 'agent', grants: agent },
    helper: terms.helperRole === 'declared' ? { kind: 'agent' } : undefined,
    customer: { kind: 'human', grants: ownWallet },
    finance: { kind: 'human', grants: reads },
    operator: {
      kind: 'human',
      grants: granting(['contract.publish', 'agents.freeze', 'calls.settle', 'audit.read']),
    },
    office: { kind: 'service', grants: { ...reads, ...granting(office) } },
  };
}

function connectorsOf({ connector, chargeTotal }: Terms, url: string) {
  const charge = {
    id: 'string',
    owner: 'string',
    refunded: 'currency',
    [chargeTotal]: { type: 'currency', from: 'total' },
  };
  const operations = {
    get_charge: { method: 'GET', path: '/charges/{id}', input: { id: 'string' }, output: charge },
    refund: { method: 'POST', path: '/refunds', input: { charge: 'string', amount: 'currency' } },
    pay: {
      method: 'POST',
      path: '/payouts',
      input: { sale: 'string', iban: 'string', amount: 'currency' },
      output: { message: 'string', receipt: { type: 'string', sensitive: true } },
    },
  };
  return { [connector]: { type: 'http', url, operations } };
}

function entitiesOf(terms: Terms) {
  const fixed = { param_binding: { immutable_after_set: true } };
  const states = (from: string, to: string, approvers?: string) => ({
    type: 'enum',
    values: [from, to],
    transitions: { initial: from, moves: [{ from, to, approvers }] },
  });
  const spend = (draws: boolean) => ({
    fields: { owner, order: reference('order'), amount: { ...money, ...(draws && drawing('order.total')) } },
  });
  const cost = { bind: 'nights * records.rate[actor.user_name].per_night', draws_down: 'budget.cap' };
  return {
    order: { fields: { owner: 'string', total: money } },
    voucher: spend(terms.spenders !== 'credit'),
    payout: spend(terms.drawsOn === 'field'),
    card: {
      fields: { owner: 'string', label: { type: 'string', optional: true }, cap: money, spent: money },
      checks: terms.capRule === 'entity' ? { within_cap: { assert: 'spent <= cap' } } : undefined,
    },
    transfer: {
      fields: {
        owner,
        iban: { type: 'string', ...fixed },
        amount: { ...money, ...fixed },
        status: states('draft', 'released', 'finance'),
      },
    },
    wallet: { fields: { balance: money } },
    contact: { fields: { owner: 'string', wallet: reference('wallet') } },
    profile: { fields: { iban: { type: 'string', sensitive: true } } },
    sale: {
      fields: {
        owner: 'string',
        total: money,
        status: states('paid', 'returned', terms.returns === 'approved' ? 'finance' : undefined),
      },
    },
    rate: { fields: { per_night: money } },
    budget: { fields: { owner: 'string', cap: money } },
    share: { fields: { budget: reference('budget'), amount: { ...money, ...drawing('budget.cap') } } },
    booking: {
      fields: {
        owner,
        budget: reference('budget'),
        nights: { type: 'integer', min: 1, max: 365 },
        cost: { ...money, param_binding: cost },
      },
    },
    blocked: { fields: { confidential: 'boolean' } },
    payment: {
      fields: { owner, iban: 'string', memo: 'string', pin: { type: 'string', sensitive: true } },
      checks: { not_blocked: { assert: terms.denyList } },
    },
    node: { fields: { next: { ...reference('node'), optional: true } } },
  };
}

function actionsOf(terms: Terms) {
  const { connector, capRule } = terms;
  const total = `charge.${terms.chargeTotal}`;
  const fits = 'card.spent + amount <= card.cap';
  const credit = {
    input: {
      order: reference('order'),
      amount: { ...money, max: terms.creditMax, ...(terms.drawsOn === 'input' && drawing('order.total')) },
    },
    effects: [{ create: 'payout', set: { order: 'order', amount: 'amount' } }],
  };
  const reset = { input: { card: reference('card') }, effects: [{ update: 'card', set: { spent: '0' } }] };
  const transfer = { transfer: reference('transfer') };
  return {
    ...(terms.spenders !== 'voucher' && { [terms.creditAction]: credit }),
    ...(terms.loophole === 'resettable tally' && { reset }),
    spend: {
      input: { card: reference('card'), amount: money },
      checks: capRule === 'action' ? { within_cap: { assert: fits } } : undefined,
      effects: [
        {
          update: 'card',
          when: capRule === 'when' ? fits : undefined,
          set: { spent: 'card.spent + amount' },
        },
      ],
    },
    draft: {
      input: { invoice: 'string', iban: 'string', amount: money },
      effects: [
        {
          create: 'transfer',
          id: 'key(actor.user_name, invoice)',
          set: { iban: 'iban', amount: 'amount', status: 'draft' },
        },
      ],
    },
    discard: {
      input: transfer,
      checks: { only_drafts: { assert: "transfer.status == 'draft'" } },
      effects: [{ delete: 'transfer' }],
    },
    release: { input: transfer, effects: [{ update: 'transfer', set: { status: 'released' } }] },
    send: {
      input: { to: reference('contact'), amount: { ...money, min: 0.01 } },
      let: { mine: 'records.wallet[actor.user_name]' },
      checks: { large: { assert: 'amount <= 50', effect: 'confirm' } },
      effects: [
        { update: 'mine', set: { balance: 'mine.balance - amount' } },
        { update: 'to.wallet', set: { balance: 'to.wallet.balance + amount' } },
      ],
    },
    take_back: {
      input: { sale: reference('sale') },
      effects: [
        { update: 'sale', set: { status: 'returned' } },
        {
          call: `${connector}.pay`,
          with: { sale: 'sale.id', iban: 'records.profile[actor.user_name].iban', amount: 'sale.total' },
        },
      ],
    },
    refund: {
      input: {
        charge_id: 'string',
        amount: {
          ...money,
          min: 0.01,
          param_binding: { assert: `value <= ${total} - charge.refunded`, draws_down: total },
        },
      },
      facts: { charge: { from: `${connector}.get_charge`, with: { id: 'charge_id' }, scope: isOwn } },
      effects: [{ call: `${connector}.refund`, with: { charge: 'charge.id', amount: 'amount' } }],
    },
    chain: {
      input: {
        links: { type: 'list', max_length: 150, items: { type: 'list', items: 'string', max_length: 2 } },
      },
      effects: [{ create: 'node', for_each: 'links', id: 'item[0]', set: { next: 'item[1]' } }],
    },
    walk: {
      input: { from: reference('node'), steps: { type: 'list', items: 'integer', max_length: 150 } },
      effects: [
        {
          update: 'from',
          for_each: 'steps',
          when: 'has(from.next) && has(from.next.next)',
          set: { next: 'from.next.next' },
        },
      ],
    },
  };
}

function limitsOf(terms: Terms) {
  const credits = terms.limitSums === 'input' ? `${terms.creditAction}.amount` : 'payout.amount';
  const sources = { both: [credits, 'voucher.amount'], credit: [credits], voucher: ['voucher.amount'] };
  return {
    [terms.limitName]: {
      sum: sources[terms.spenders],
      per: terms.loophole === 'another key' ? 'actor.id' : 'actor.user_name',
      roles: terms.limitRoles === 'spelt out' ? ['agent'] : undefined,
      max: terms.dailyMax,
      window: '24h',
    },
    discards: { count: 'discard', per: 'actor.user_name', max: 1000, window: '1h' },
  };
}
