roles:
  backoffice:
    kind: service
    grants:
      {
        product.create: true,
        product.update: true,
        product.read: true,
        product.delete: true,
        budget.create: true,
        budget.update: true,
        budget.read: true,
        draw.create: true,
        draw.update: true,
        draw.read: true,
        category.create: true,
        category.update: true,
        category.read: true,
        card.create: true,
        card.update: true,
        card.read: true,
      }
  blind:
    kind: service
    grants: { product.update: true }
  manager:
    kind: human
    grants: { product.read: true }
  agent:
    kind: agent
    grants: { note.create: true }

entities:
  note:
    fields:
      text: { type: string }
  product:
    fields:
      name: { type: string }
      price: { type: currency, currency: EUR, precision: 2, min: 0 }
      stock: { type: integer, optional: true }
      active: { type: boolean, optional: true }
      launch_date: { type: date, optional: true }
      seen_at: { type: datetime, optional: true }
      state: { type: enum, values: [on_sale, retired], optional: true }
      sizes: { type: list, optional: true, items: { type: object, fields: { eu: integer } } }
      loaded_by: { type: string, param_binding: { bind: actor.id } }
    checks:
      affordable:
        { assert: price < 50000, message: It costs too much., effect: confirm, approvers: [manager] }
  category:
    fields:
      parent: { type: reference, entity: category, optional: true }
      rank: { type: integer }
    checks:
      below_grandparent:
        assert: '!has(parent) || !has(parent.parent) || rank > parent.parent.rank'
        message: It must rank below its grandparent.
  card:
    fields:
      pin: { type: integer, sensitive: true }
      uses: { type: integer }
  budget:
    fields:
      cap: { type: integer, min: 0 }
      parent: { type: reference, entity: budget, optional: true }
    checks:
      within_parent: { assert: '!has(parent) || cap <= parent.cap', message: It exceeds its parent. }
  draw:
    fields:
      budget: { type: reference, entity: budget }
      amount: { type: integer, min: 0, param_binding: { draws_down: budget.cap } }

limits:
  daily: { sum: draw.amount, per: actor.user_name, max: 1000, window: 24h, roles: [backoffice] }
