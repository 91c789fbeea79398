# Uses every table. The script publishes it three times, with a rising daily budget.

types:
  money: { type: currency, min: 0 }

connectors:
  psp:
    type: http
    url: http://127.0.0.1:18790/psp
    idempotent: true
    operations:
      get_charge:
        method: GET
        path: /charges/{id}
        input: { id: string }
        output: { id: string, customer: string, amount: money }
      refund:
        { method: POST, path: /refunds, input: { charge: string, amount: money }, output: { id: string } }
  post:
    type: http
    url: http://127.0.0.1:18790/post
    operations:
      send: { method: POST, path: /letters, input: { kind: string, pin: string }, output: { id: string } }

roles:
  agent:
    kind: agent
    grants:
      quote.read: record.customer == actor.user_name
      wallet.read: record.id == actor.user_name
      payment.read: record.payer == actor.user_name
      payment.create: true
      note.create: true
      spend: true
      refund: true
      send_letter: true
  backoffice:
    kind: service
    grants:
      { quote.create: true, quote.read: true, quote.update: true, quote.delete: true, wallet.create: true }
  orchestrator:
    kind: service
    grants: { conversation.open: true }
  finance:
    kind: human
    grants: { quote.read: true, payment.read: true, wallet.read: true, receipt.read: true }
  risk:
    kind: human
    grants: { quote.read: true, payment.read: true }
  operator:
    kind: human
    grants: { contract.publish: true, agents.freeze: true, calls.settle: true, documents.review: true }
  auditor:
    kind: human
    grants: { audit.read: true, conversation.read: true }

entities:
  quote:
    fields:
      customer: string
      cap: money
      account: { type: string, sensitive: true, optional: true }
  payment:
    fields:
      quote: { type: reference, entity: quote }
      payer: { type: string, param_binding: { bind: actor.user_name } }
      amount: { type: money, param_binding: { draws_down: quote.cap } }
      memo: { type: string, optional: true }
    checks:
      large: { assert: amount <= 100, effect: confirm, approvers: [finance] }
      very_large: { assert: amount <= 200, effect: confirm, approvers: [risk] }
  wallet:
    fields: { funds: money }
  receipt:
    fields: { owner: string, amount: money }
  note:
    fields: { text: string }

actions:
  spend:
    input:
      wallet: { type: reference, entity: wallet, param_binding: { bind: actor.user_name } }
      amount: { type: money, param_binding: { draws_down: wallet.funds } }
    checks:
      large_spend: { assert: amount <= 100, effect: confirm, approvers: [finance] }
    effects:
      - { create: receipt, set: { owner: actor.user_name, amount: amount } }
  refund:
    input:
      charge_id: { type: string, max_length: 100 }
      amount: { type: money, param_binding: { draws_down: charge.amount } }
    facts:
      charge: { from: psp.get_charge, with: { id: charge_id }, scope: record.customer == actor.user_name }
    checks:
      large_refund: { assert: amount <= 100, effect: confirm, approvers: [finance] }
    effects:
      - { call: psp.refund, with: { charge: charge.id, amount: amount } }
  send_letter:
    input:
      kind: { type: string, max_length: 20 }
      pin: { type: string, sensitive: true }
    effects:
      - { call: post.send, with: { kind: kind, pin: pin } }

limits:
  daily: { sum: payment.amount, per: actor.user_name, max: 1000, window: 24h }
  letters: { count: send_letter, per: actor.user_name, max: 4, window: 24h }
  runaway: { count: note.create, per: actor.user_name, max: 1, window: 1h, effect: freeze }
