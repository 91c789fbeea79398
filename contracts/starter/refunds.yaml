# yaml-language-server: $schema=../../schema/contract.schema.json

# An assistant may refund its customer's orders, up to what each one cost. To refund more than 100 of
# an order, at once or in parts, it needs a supervisor.

entities:
  order:
    description: What a customer bought. Only the shop sets its total.
    fields:
      customer: { type: string }
      total: { type: currency, min: 0, precision: 2 }
      status: { type: enum, values: [open, shipped, cancelled] }

  refund:
    description: Money to give back for an order.
    fields:
      customer:
        type: string
        param_binding:
          # Taken from the token, whatever the agent proposes.
          bind: actor.user_name
      order: { type: reference, entity: order }
      amount:
        type: currency
        min: 0
        precision: 2
        param_binding:
          # All refunds of one order together stay within its total.
          draws_down: order.total
    checks:
      large_refund:
        assert: amount <= 100
        message: A refund over 100 needs a supervisor.
        effect: confirm
        approvers: [supervisor]

limits:
  # A check sees one refund at a time, so five of 100 would each pass it. A limit adds them up.
  refunded_in_parts:
    sum: [refund.amount]
    per: order
    max: 100
    window: 366d
    message: This order's refunds would come to more than 100, which needs a supervisor.
    effect: confirm
    approvers: [supervisor]

  daily_refunds:
    sum: [refund.amount]
    per: actor.user_name
    max: 500
    window: 24h
