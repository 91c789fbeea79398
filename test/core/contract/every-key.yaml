actor:
  claims:
    budget_id: { type: string, claim: app.budget, max_length: 40 }
    level: { type: integer, optional: true, min: 0 }
    regions: { type: enum, values: [no, se], many: true }

types:
  euros: { type: currency, currency: EUR, min: 0, max: 500, description: In euros. }
  line:
    type: object
    fields:
      cost: { type: euros, max: 90 }
      size: { type: enum, values: [s, m], optional: true }
      wallet: { type: reference, entity: wallet, description: Who pays. }

roles:
  'Shop: Buying-Agent':
    kind: agent
    description: 采购代理
    grants:
      budget.read: record.id == actor.budget_id
      constructor.read: record.buyer == actor.id && record.region in actor.regions
      constructor.create: { fields: [price, count, region] }
      constructor.update: { when: record.buyer == actor.id, fields: [count] }
      constructor.delete: { when: true }
      ship: has(actor.level)
      wallet.read: record.id == actor.id
  __proto__:
    kind: human
    grants:
      {
        audit.read: true,
        contract.publish: true,
        agents.freeze: true,
        conversation.open: true,
        conversation.read: true,
        calls.settle: true,
      }

entities:
  budget:
    description: What may be spent.
    agent_writable: Agents open budgets.
    fields:
      cap: &money { type: currency, min: 0, max: 12345678901234567890.01 }
      constructor: { type: boolean }
      starts: { type: date, optional: true, agent_writable: Agents plan ahead. }
  constructor:
    fields:
      budget: { type: reference, entity: budget, param_binding: { bind: actor.budget_id } }
      buyer: { type: string, param_binding: { bind: actor.id, immutable_after_set: true } }
      code: { type: string, optional: true, min_length: 2, pattern: '^[A-Z]+$' }
      count:
        { type: integer, min: 1, agent_writable: Agents order less., param_binding: { assert: value <= 10 } }
      created: { type: datetime, param_binding: { bind: 'has(old) ? old.created : now' } }
      gross: { <<: *money, min: 1, param_binding: { bind: net + 0.5, draws_down: budget.cap } }
      net: { type: decimal, precision: 2, param_binding: { bind: price * count } }
      price: *money
      region: { type: enum, values: [no, se], description: Where it goes. }
    checks:
      small: { assert: gross <= 1000, message: Spend less., effect: deny }
      started: { assert: budget.constructor }
      tiny:
        {
          assert: gross < 5,
          on: [delete, create],
          effect: confirm,
          approvers: [user, __proto__],
          expires: 90m,
        }
  parcel:
    fields:
      labels: { type: map, items: string, optional: true, untrusted: true }
      lines: { type: list, items: line, min_length: 1, max_length: 20, agent_writable: Agents pack. }
      pin: { type: string, optional: true, sensitive: true }
      state:
        type: enum
        values: [packed, sent, lost in transit]
        transitions:
          initial: packed
          moves:
            - { from: packed, to: [sent, lost in transit], when: size(lines) < 5 }
            - { from: sent, to: packed, roles: __proto__, approvers: user, expires: 2h }
  wallet:
    fields: { funds: euros }

connectors:
  carrier:
    description: Carries parcels.
    type: http
    url: https://carrier.example/v2
    auth: { secret: carrier_key, header: X-Key, scheme: basic }
    headers: { Api-Version: 3 }
    idempotent: true
    idempotency_header: Request-Id
    timeout: 20s
    operations:
      get_policy:
        description: What is insured.
        method: GET
        path: /policies/{number}
        input: { number: integer, asOf: { type: date, optional: true } }
        output:
          id: string
          cover: euros
          holder: { type: string, from: holders.0.id }
          terms: { type: string, optional: true, untrusted: true }
      claim: { method: POST, path: /claims, body: form, input: { policy: string, worth: euros } }
  desk:
    type: mcp
    url: http://localhost:9000/mcp
    operations:
      note: { tool: add-note, input: { text: string } }

actions:
  withdraw:
    input:
      number: integer
      notes: { type: list, items: string, untrusted: true }
      worth: { type: euros, param_binding: { draws_down: policy.cover } }
    facts:
      policy: { from: carrier.get_policy, with: { number: number }, scope: record.holder == actor.id }
    effects:
      - { call: carrier.claim, when: worth > 1, with: { policy: policy.id, worth: worth } }
      - { call: desk.note, for_each: notes, as: note, with: { text: note } }
  ship:
    description: Sends a parcel.
    input:
      fee: { type: euros, param_binding: { draws_down: payer.funds } }
      payer: { type: reference, entity: wallet, param_binding: { bind: actor.id } }
      pin: { type: string, optional: true, sensitive: true }
      rows: { type: list, items: line }
    let:
      dear: total > 100
      total: sum(rows.map(r, r.cost)) + fee
    checks:
      modest: { assert: '!dear', effect: confirm }
    effects:
      - { create: parcel, named: box, set: { lines: rows, pin: pin, state: packed } }
      - { update: box, when: approved, set: { state: lost in transit }, unset: [labels] }
      - create: parcel
        for_each: rows
        as: row
        id: key(box, row.wallet)
        set: { lines: '[row]', state: "'packed'" }
      - { delete: box, when: fee == 0 }

limits:
  deletions: { count: constructor.delete, per: actor.id, max: 20, window: 1h, effect: freeze }
  regional: { sum: [constructor.gross], per: [region, actor.id], max: 50, window: 7d, effect: observe }
  spend:
    sum: [constructor.net, constructor.gross]
    max: 9007199254740993.01
    window: 24h
    roles: ['Shop: Buying-Agent']
    effect: confirm
    message: Wait a day.
  tally: { count: [ship, parcel.delete], per: actor.id, max: 9, window: 1h }
  tolls: { sum: ship.fee, per: input.payer, max: 80, window: 1h }

tools:
  parcel_get: { name: read-parcel, description: Read one parcel. }
  parcel_list: { hidden: true }
