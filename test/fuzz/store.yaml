# Nested types, named actions, holds and limits, with a role of each kind that holds every grant that it may.
roles:
  agent:
    kind: agent
    grants:
      {
        product.read: true,
        order.read: true,
        order.create: true,
        order.update: { when: record.owner == actor.user_name, fields: [lines, seen, tags, gift] },
        place: true,
      }
  clerk:
    kind: service
    grants: &everything
      product.create: true
      product.read: true
      product.update: true
      product.delete: true
      order.create: true
      order.read: true
      order.update: true
      order.delete: true
      place: true
      restock: true
      audit.read: true
      contract.publish: true
      agents.freeze: true
      conversation.open: true
      calls.settle: true
  boss: { kind: human, grants: *everything }

entities:
  product:
    fields:
      name: { type: string, max_length: 300 }
      stock: { type: integer, min: 0 }
      kind: { type: enum, values: [book, tool], optional: true }
      code: { type: string, optional: true, sensitive: true }
      since: { type: date, optional: true }
  order:
    fields:
      owner: { type: string, param_binding: { bind: actor.user_name } }
      lines: &lines
        type: list
        items:
          type: object
          fields:
            product: { type: reference, entity: product }
            price: { type: currency, precision: 2, min: 0 }
            count: { type: integer, min: 0, max: 1000 }
      seen: { type: map, items: datetime, optional: true }
      tags: { type: map, items: { type: list, items: string, max_length: 5 }, optional: true }
      gift: { type: boolean, optional: true }
    checks:
      large: { assert: 'lines.all(line, line.count < 100)', effect: confirm, approvers: [boss] }

actions:
  place:
    input: { lines: *lines }
    effects: [{ create: order, set: { lines: lines } }]
  restock:
    input:
      products: { type: list, items: { type: reference, entity: product } }
      count: { type: integer, min: 0 }
    effects: [{ update: item, for_each: products, set: { stock: count } }]

limits:
  orders: { count: [order.create], per: actor.user_name, max: 1000000, window: 1h }
