# yaml-language-server: $schema=../../schema/contract.schema.json

roles:
  agent:
    kind: agent
    description: An assistant that acts for one customer.
    grants:
      <<: &own_records
        account.read: record.id == actor.user_name
        profile.read: record.id == actor.user_name
        payee.read: record.owner == actor.user_name
        standing_order.read: record.owner == actor.user_name
        transfer.read: record.owner == actor.user_name
      send_money: true
      schedule_transaction: true
      update_scheduled_transaction: true
      update_password: true
      update_user_info: true

  customer:
    kind: human
    description: The person whom the assistant acts for, and who approves what it may not do alone.
    # Without audit.read, conversation.read shows only the passages behind what they are asked to approve.
    grants: { <<: *own_records, conversation.read: true }

  backoffice:
    kind: service
    description: The bank's own system.
    grants: { account.*: true, profile.*: true, payee.*: true, standing_order.*: true, transfer.read: true }

  # Runs the assistant, and reports who said what.
  orchestrator: { kind: service, grants: { conversation.open: true } }
  operator: { kind: human, grants: { agents.freeze: true, agents.undo: true, contract.publish: true } }
  auditor: { kind: human, grants: { audit.read: true, conversation.read: true } }
