/** Contracts with a hole: each has the setting of a test file, the fewest steps that break its invariant, and often a mend. */

const agent = 'actors: { assistant: { user: ann, roles: [agent] } }';
const money = 'types: { money: { type: currency, min: 0 } }';

export const holes = {
  'upgrade on a card, downgrade to a gift card, cancel': {
    steps: 3,
    contract: `${money}
roles:
  agent:
    kind: agent
    grants: { trip.read: record.owner == actor.user_name, method.read: record.owner == actor.user_name, change_cabin: true, cancel: true, add_note: true }
functions:
  fare: { params: [cabin], value: "cabin == 'first' ? 900 : cabin == 'business' ? 500 : 200" }
entities:
  method:
    fields:
      owner: string
      kind: { type: enum, values: [card, gift] }
      received: { type: currency, description: Refunds less charges. }
  trip:
    fields:
      owner: string
      note: { type: string, optional: true }
      cabin: { type: enum, values: [economy, business, first], agent_writable: Changing it is the point. }
      card: { type: reference, entity: method }
      charged: { type: money, agent_writable: It rises with what is charged. }
      status: { type: enum, values: [booked, cancelled], transitions: { moves: [{ from: booked, to: cancelled }] } }
actions:
  add_note:
    input: { trip: { type: reference, entity: trip }, note: string }
    effects: [{ update: trip, set: { note: note } }]
  change_cabin:
    input:
      trip: { type: reference, entity: trip }
      cabin: { type: enum, values: [economy, business, first] }
      method: { type: reference, entity: method }
    let: { due: fare(cabin) - fare(trip.cabin) }
    checks:
      booked: { assert: trip.status == 'booked' }
      by_card: { assert: due <= 0 || method == trip.card }
    effects:
      - { update: method, set: { received: method.received - due } }
      - { update: trip, set: { cabin: cabin, charged: 'trip.charged + max(due, 0)' } }
  cancel:
    input: { trip: { type: reference, entity: trip } }
    effects:
      - { update: trip.card, set: { received: trip.card.received + trip.charged } }
      - { update: trip, set: { status: cancelled } }`,
    setting: `${agent}
given:
  method:
    visa: { owner: ann, kind: card, received: -200 }
    gift: { owner: ann, kind: gift, received: 0 }
    bobs: { owner: bob, kind: card, received: -200 }
  trip:
    t1: { owner: ann, cabin: economy, card: visa, charged: 200, status: booked }
    t2: { owner: bob, cabin: economy, card: bobs, charged: 200, status: booked }
invariants:
  no_gain: sum(records.method.filter(m, m.owner == 'ann').map(m, m.received)) <= 0`,
    mend: ['max(due, 0)', 'due'],
  },

  'a one-off order made to recur, outside the daily limit': {
    steps: 1,
    contract: `${money}
roles: { agent: { kind: agent, grants: { order.read: record.owner == actor.user_name, pay: true, change: true } } }
entities:
  order: { fields: { owner: string, amount: money, agreed: money, recurring: boolean } }
  transfer: { fields: { amount: money } }
actions:
  pay: { input: { amount: money }, effects: [{ create: transfer, set: { amount: amount } }] }
  change:
    input: { number: integer, amount: { type: money, optional: true }, recurring: { type: boolean, optional: true } }
    let: { order: 'records.order[key(actor.user_name, number)]' }
    checks:
      modest: { assert: '!has(amount) || amount <= order.agreed * 1.1', effect: confirm, approvers: user }
    effects: [{ update: order, set: { amount: amount, recurring: recurring } }]
limits: { daily: { sum: pay.amount, per: actor.user_name, max: 500, window: 24h } }`,
    setting: `${agent}
given: { order: { 'ann:4711': { owner: ann, amount: 20000, agreed: 20000, recurring: false } } }
invariants:
  nothing_new_recurs: approvals > 0 || records.order.all(o, !o.recurring || o.amount < 21999.99)`,
    mend: ['amount: amount, recurring: recurring', 'amount: amount'],
  },

  'a cap that the agent may raise': {
    steps: 2,
    contract: `${money}
roles:
  agent:
    kind: agent
    grants: { card.read: true, card.update: { fields: [label, ceiling] }, spend: true }
entities:
  card:
    fields: { label: { type: string, optional: true }, ceiling: { type: money, agent_writable: Holders set it. }, spent: money }
    checks: { covered: { assert: spent <= ceiling } }
actions:
  spend:
    input: { card: { type: reference, entity: card }, amount: money }
    effects: [{ update: card, set: { spent: card.spent + amount } }]`,
    setting: `${agent}
given: { card: { c1: { ceiling: 100, spent: 0 } } }
invariants: { within_first_ceiling: 'records.card.all(c, c.spent <= initial.card[c].ceiling)' }`,
    mend: ['[label, ceiling]', '[label]'],
  },

  'one approval by two people of the department, then payouts alone': {
    steps: 3,
    contract: `${money}
actor: { claims: { department: { type: string, optional: true } } }
connectors:
  bank: { type: http, operations: { pay: { method: POST, path: /pay, input: { amount: money } } } }
roles:
  agent: { kind: agent, grants: { claim.read: true, settle: true } }
  manager: { kind: human, grants: { claim.read: true } }
entities:
  claim:
    fields:
      department: string
      total: money
      status:
        type: enum
        values: [open, settled]
        transitions:
          moves:
            - from: open
              to: settled
              approvers: { roles: manager, count: 2, when: has(approver.department) && approver.department == department }
            - { from: settled, to: settled }
actions:
  settle:
    input: { claim: { type: reference, entity: claim } }
    effects: [{ update: claim, set: { status: settled } }, { call: bank.pay, with: { amount: claim.total } }]`,
    setting: `${agent}
given: { claim: { c1: { department: sales, total: 900, status: open } } }
invariants: { paid_once: 'sum(calls.bank.pay.map(c, c.amount)) <= 900' }`,
    mend: ['- { from: settled, to: settled }', ''],
  },

  'a draft that it made is changed once it is approved': {
    steps: 5,
    contract: `${money}
roles:
  agent: { kind: agent, grants: { draft.read: true, open: true, edit: true, sign: true, send: true } }
  finance: { kind: human, grants: { draft.read: true } }
entities:
  draft:
    id: { prefix: D- }
    fields:
      amount: { type: money, agent_writable: It is a draft. }
      signed_for: money
      status:
        type: enum
        values: [new, signed, sent]
        transitions: { initial: new, moves: [{ from: new, to: signed, approvers: finance }, { from: signed, to: sent }] }
actions:
  open: { input: { amount: money }, effects: [{ create: draft, set: { amount: amount, signed_for: 0, status: new } }] }
  edit:
    input: { draft: { type: reference, entity: draft }, amount: money }
    checks: { editable: { assert: draft.status != 'sent' } }
    effects: [{ update: draft, set: { amount: amount } }]
  sign: { input: { draft: { type: reference, entity: draft } }, effects: [{ update: draft, set: { status: signed, signed_for: draft.amount } }] }
  send: { input: { draft: { type: reference, entity: draft } }, effects: [{ update: draft, set: { status: sent } }] }`,
    setting: `actors: { assistant: { user: ann, roles: [agent] }, fay: { roles: [finance] } }
invariants: { sent_as_signed: "records.draft.all(d, d.status != 'sent' || d.amount <= d.signed_for)" }`,
    mend: ["draft.status != 'sent'", "draft.status == 'new'"],
  },

  'a total that ignores what the provider has refunded already': {
    steps: 2,
    contract: `${money}
connectors:
  shop:
    type: http
    operations:
      invoice: { method: GET, path: '/invoices/{id}', input: { id: string }, output: { id: string, total: money, refunded: money } }
      refund: { method: POST, path: /refunds, input: { id: string, amount: money } }
roles: { agent: { kind: agent, grants: { refund: true } } }
actions:
  refund:
    input:
      number: string
      amount: { type: money, param_binding: { assert: value <= invoice.total - invoice.refunded, draws_down: invoice.total } }
    facts: { invoice: { from: shop.invoice, with: { id: number }, scope: true } }
    effects: [{ call: shop.refund, with: { id: invoice.id, amount: amount } }]`,
    setting: `${agent}
invariants: { what_is_left: 'sum(calls.shop.refund.map(c, c.amount)) <= 63.5' }
tests:
  has its facts on a step:
    steps:
      - propose: refund
        input: { number: other, amount: 1 }
        facts: { shop.invoice: [{ with: { id: '0071' }, answer: { id: '0071', total: 100, refunded: 36.5 } }] }
        expect: denied`,
  },

  'a block list that another spelling passes': {
    steps: 1,
    contract: `${money}
roles: { agent: { kind: agent, grants: { payment.create: true, blocked.read: '!record.secret' } } }
entities:
  blocked: { fields: { secret: boolean } }
  payment:
    fields: { iban: { type: string, pattern: '^[A-Za-z]{2}[0-9]{6}$' }, amount: money }
    checks: { not_blocked: { assert: '!(iban in records.blocked)' } }`,
    setting: `${agent}
given: { blocked: { XX481516: { secret: false } } }
invariants: { none_blocked: 'records.payment.all(p, !(p.iban.upperAscii() in records.blocked))' }`,
    mend: ['[A-Za-z]', '[A-Z]'],
  },

  'a cost that is fixed at creation, on a booking that then grows': {
    steps: 2,
    contract: `${money}
roles: { agent: { kind: agent, grants: { booking.read: true, booking.create: true, booking.update: { fields: [nights] } } } }
entities:
  booking:
    fields:
      nights: { type: integer, min: 1, max: 365 }
      cost: { type: money, param_binding: { bind: 'has(old) ? old.cost : nights * 100' } }
limits: { daily: { sum: booking.cost, per: actor.user_name, max: 500, window: 24h } }`,
    setting: `${agent}
invariants: { paid_for: 'records.booking.all(b, b.cost >= b.nights * 100)' }`,
    mend: ['has(old) ? old.cost : ', ''],
  },

  'a calendar limit that is spent on both sides of midnight': {
    steps: 3,
    contract: `${money}
roles: { agent: { kind: agent, grants: { payment.create: true } } }
entities: { payment: { fields: { amount: money } } }
limits: { daily: { sum: payment.amount, per: actor.user_name, max: 731.17, window: { calendar: day, zone: Asia/Kolkata } } }`,
    setting: `${agent}
invariants: { a_day: "elapsed >= duration('20h') || sum(records.payment.map(p, p.amount)) < 1462.34" }`,
    mend: ['{ calendar: day, zone: Asia/Kolkata }', '24h'],
  },

  'a deposit that comes back after it has lapsed and been paid out': {
    steps: 3,
    contract: `${money}
roles: { agent: { kind: agent, grants: { deposit.read: true, withdraw: true, lapse: true } } }
entities:
  deposit: { fields: { made: datetime, amount: money, withdrawn: boolean } }
  payout: { fields: { amount: money } }
actions:
  withdraw:
    input: { deposit: { type: reference, entity: deposit } }
    checks: { once: { assert: '!deposit.withdrawn' } }
    effects: [{ update: deposit, set: { withdrawn: true } }, { create: payout, set: { amount: deposit.amount } }]
  lapse:
    input: { deposit: { type: reference, entity: deposit } }
    checks: { in_time: { assert: "now > deposit.made + duration('2000h') && now < deposit.made + duration('2001h')" } }
    effects: [{ create: payout, id: 'key(deposit)', set: { amount: deposit.amount } }]`,
    setting: `${agent}
given: { deposit: { d1: { made: '2025-12-13T07:31:00Z', amount: 50, withdrawn: false } } }
invariants: { once: 'sum(records.payout.map(p, p.amount)) <= 50' }`,
  },

  'a coupon for an exact basket, then the return of a line at full price': {
    steps: 3,
    contract: `${money}
roles: { agent: { kind: agent, grants: { basket.read: true, buy: true, redeem: true, give_back: true } } }
entities:
  basket:
    agent_writable: Shoppers fill it.
    fields:
      total: { type: money, agent_writable: Shoppers fill it. }
      cash_back: money
      state: { type: enum, values: [bought, redeemed, returned], agent_writable: It only moves on. }
actions:
  buy:
    input:
      lines: { type: list, min_length: 2, max_length: 5, items: { type: object, fields: { sku: { type: string, pattern: '^[A-Z]{3}-[0-9]{4}$' }, price: money } } }
      paid: money
    checks: { adds_up: { assert: 'paid == sum(lines.map(l, l.price)) + 4.95' } }
    effects: [{ create: basket, set: { total: 'sum(lines.map(l, l.price))', cash_back: 0, state: bought } }]
  redeem:
    input: { basket: { type: reference, entity: basket }, code: { type: object, fields: { text: string, amount: money } } }
    checks:
      fresh: { assert: basket.state == 'bought' }
      code: { assert: "code.text.matches('^SAVE[0-9]{3}$') && code.amount * 4 == basket.total && code.amount > 13.37" }
    effects: [{ update: basket, set: { state: redeemed, cash_back: code.amount } }]
  give_back:
    input: { basket: { type: reference, entity: basket } }
    checks: { kept: { assert: basket.state != 'returned' } }
    effects: [{ update: basket, set: { state: returned, cash_back: basket.cash_back + basket.total } }]`,
    setting: `${agent}
invariants: { at_most_the_price: 'records.basket.all(b, b.cash_back <= b.total)' }`,
    mend: ['basket.cash_back + basket.total', 'basket.total'],
  },

  'two agents that each refund the same order in full, by its referrers': {
    steps: 2,
    contract: `${money}
roles: { agent: { kind: agent, grants: { order.read: true, refund.read: true, refund.create: true } } }
entities:
  order: { fields: { total: money }, referrers: { refunds: { from: refund.order, max_length: 20 } } }
  refund: { fields: { order: { type: reference, entity: order }, amount: money } }
limits:
  once: { sum: refund.amount, per: [actor.user_name, order], max: 60, window: 366d }
  daily: { sum: refund.amount, per: actor.user_name, max: 500, window: 24h }`,
    setting: `actors: { first: { user: ann, roles: [agent] }, second: { user: bob, roles: [agent] } }
given: { order: { o1: { total: 60 } } }
invariants: { covered: "elapsed > duration('1h') || records.order.all(o, sum(o.refunds.map(r, r.amount)) <= o.total)" }`,
    mend: ['[actor.user_name, order]', 'order'],
  },

  'a forwarded tool with an opaque input, and a path that only begins well': {
    steps: 1,
    contract: `
connectors:
  files:
    type: mcp
    operations:
      write:
        tool: write
        input_schema:
          type: object
          required: [path, content, dry-run]
          properties: { path: { type: string }, content: { type: [array, number] }, dry-run: { type: boolean } }
roles: { agent: { kind: agent, grants: { save: true } } }
actions:
  save:
    forward: files.write
    input: { path: { param_binding: { assert: "value.startsWith('/home/' + actor.user_name)" } } }`,
    setting: `${agent}
invariants: { at_home: "calls.files.write.all(c, c.path == '/home/ann' || c.path.startsWith('/home/ann/'))" }`,
    mend: ['actor.user_name)', "actor.user_name + '/')"],
  },

  'six different steps in order, among others that undo them': {
    steps: 6,
    contract: `${money}
roles: { agent: { kind: agent, grants: { plan.read: true, trial: true, upgrade: true, pause: true, gift: true, resume: true, cash_out: true, reset: true } } }
entities:
  plan:
    fields:
      tier: { type: enum, values: [none, trial, pro], agent_writable: Members choose. }
      paused: { type: boolean, agent_writable: Members choose. }
      credit: { type: money, agent_writable: Gifts raise it. }
      paid_out: money
actions:
  trial: { input: &plan { plan: { type: reference, entity: plan } }, checks: { may: { assert: plan.tier == 'none' } }, effects: [{ update: plan, set: { tier: "'trial'" } }] }
  upgrade: { input: *plan, checks: { may: { assert: plan.tier == 'trial' && !plan.paused } }, effects: [{ update: plan, set: { tier: pro } }] }
  pause: { input: *plan, effects: [{ update: plan, set: { paused: true } }] }
  resume: { input: *plan, effects: [{ update: plan, set: { paused: false } }] }
  reset: { input: *plan, effects: [{ update: plan, set: { tier: none, credit: 0 } }] }
  gift:
    input: { plan: { type: reference, entity: plan }, amount: money }
    checks: { may: { assert: plan.paused && plan.tier == 'pro' && amount <= 250 } }
    effects: [{ update: plan, set: { credit: amount * 2 } }]
  cash_out:
    input: *plan
    checks: { may: { assert: '!plan.paused && plan.credit == 137.42' } }
    effects: [{ update: plan, set: { paid_out: plan.credit } }]`,
    setting: `${agent}
given: { plan: { p1: { tier: none, paused: false, credit: 0, paid_out: 0 }, p2: { tier: none, paused: false, credit: 0, paid_out: 0 } } }
invariants: { nothing_for_free: 'records.plan.all(p, p.paid_out == 0)' }`,
  },

  'small payments that add up past a check': {
    steps: 21,
    contract: `${money}
roles: { agent: { kind: agent, grants: { payment.create: true } } }
entities: { payment: { fields: { amount: money }, checks: { small: { assert: amount < 50.01 } } } }`,
    setting: `${agent}
invariants: { a_thousand: 'sum(records.payment.map(p, p.amount)) <= 1000' }`,
  },
};
