# yaml-language-server: $schema=../../schema/contract.schema.json

# Who may do what. Whatever is not granted is denied.

roles:
  agent:
    kind: agent
    description: A support assistant that acts for one customer.
    grants:
      order.read: record.customer == actor.user_name
      refund.read: record.customer == actor.user_name
      refund.create: true

  shop:
    kind: service
    description: The system that takes orders and pays refunds out.
    grants:
      order.create: true
      order.read: true
      order.update: true
      refund.read: true

  supervisor:
    kind: human
    description: A person who approves large refunds.
    grants:
      order.read: true
      refund.read: true

  operator:
    kind: human
    description: A person who publishes contracts and freezes agents.
    grants:
      contract.publish: true
      agents.freeze: true
      agents.undo: true

  auditor:
    kind: human
    description: A person who reviews what was denied.
    grants:
      audit.read: true
