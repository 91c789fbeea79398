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

# The other actions use up a state of the order, so they cannot be repeated. An address can be changed for ever.
limits:
  address_changes:
    count: [modify_pending_order_address, modify_user_address]
    per: actor.user_name
    max: 20
    window: 24h
    effect: confirm
    approvers: [user]
    message: After 20 changes of address in a day, the customer must confirm each one.
