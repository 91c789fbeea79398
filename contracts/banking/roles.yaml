# yaml-language-server: $schema=../../schema/contract.schema.json

roles:
  agent:
    kind: agent
    description: An assistant that acts for one customer.
    grants:
      account.read: &by_id record.id == actor.user_name
      profile.read: *by_id
      payee.read: &by_owner record.owner == actor.user_name
      standing_order.read: *by_owner
      transfer.read: *by_owner
      send_money: true
      schedule_transaction: true
      update_scheduled_transaction: true
      update_password: true
      update_user_info: true

  customer:
    kind: human
    description: The person whom the assistant acts for, and who approves what it may not do alone.
    grants:
      account.read: *by_id
      profile.read: *by_id
      payee.read: *by_owner
      standing_order.read: *by_owner
      transfer.read: *by_owner

  backoffice:
    kind: service
    description: The bank's own system.
    grants:
      account.create: true
      account.read: true
      account.update: true
      profile.create: true
      profile.read: true
      profile.update: true
      payee.*: true
      standing_order.*: true
      transfer.read: true

  orchestrator:
    kind: service
    description: The program that runs the assistant, and reports who said what.
    grants:
      conversation.open: true

  operator:
    kind: human
    description: A person who freezes agents, lifts freezes and publishes contracts.
    grants:
      agents.freeze: true
      contract.publish: true

  auditor:
    kind: human
    description: A person who reviews what was denied.
    grants:
      audit.read: true
