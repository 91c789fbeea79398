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
    grants:
      customer.create: true
      customer.read: true
      customer.update: true
      payment_method.create: true
      payment_method.read: true
      payment_method.update: true
      variant.create: true
      variant.read: true
      variant.update: true
      order.create: true
      order.read: true
      order.update: true

# Far more than one customer asks for in a day, so only an agent that has run away meets it.
limits:
  daily_changes:
    count:
      - cancel_pending_order
      - modify_pending_order_address
      - modify_pending_order_payment
      - modify_pending_order_items
      - return_delivered_order_items
      - exchange_delivered_order_items
      - modify_user_address
    per: actor.user_name
    max: 40
    window: 24h
    effect: confirm
    approvers: [user]
    message: After 40 changes in a day, the customer must confirm each one.
