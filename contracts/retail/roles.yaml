# A support agent for an online shop. It writes nothing directly: every change is a named action.

roles:
  agent:
    kind: agent
    grants:
      # A reference in an input resolves only to a record that the agent may read. So these three
      # lines also keep every action to the customer's own orders, payment methods and profile.
      customer.read: record.id == actor.user_name
      order.read: record.user_id == actor.user_name
      payment_method.read: record.user_id == actor.user_name
      variant.read: true
      cancel_pending_order: true
      modify_pending_order_address: true
      modify_pending_order_payment: true
      modify_pending_order_items: true
      return_delivered_order_items: true
      exchange_delivered_order_items: true
      modify_user_address: true

  backoffice:
    kind: service
    grants: { customer.*: true, payment_method.*: true, variant.*: true, order.*: true }

  operator:
    kind: human
    description: A person who signs in to the console, reviews what was denied, and publishes contracts.
    grants:
      { audit.read: true, agents.freeze: true, agents.undo: true, contract.publish: true, order.read: true }

# Far more than one customer asks for in a day, so only an agent that has run away meets them.
limits:
  daily_changes:
    count: [modify_pending_order_address, modify_user_address, return_delivered_order_items]
    max: 40
    <<: &daily { per: actor.user_name, window: 24h, effect: confirm }
    message: After {{ limit.max }} changes in a day, the customer must confirm each one.
  daily_payments:
    count:
      [
        cancel_pending_order,
        modify_pending_order_payment,
        modify_pending_order_items,
        exchange_delivered_order_items,
      ]
    max: 10
    <<: *daily
  daily_gift_card_credit: { sum: [payment_method.balance], max: 20000, <<: *daily }
