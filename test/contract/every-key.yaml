actor:
  claims:
    budget_id: { type: string, claim: app.budget, max_length: 40 }
    level: { type: integer, optional: true, min: 0 }
    regions: { type: enum, values: [no, se], many: true }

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
  __proto__:
    kind: human
    grants: { audit.read: true, contract.publish: true, agents.freeze: true, conversation.open: true }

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
      count: { type: integer, min: 1, param_binding: { assert: value <= 10 } }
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
