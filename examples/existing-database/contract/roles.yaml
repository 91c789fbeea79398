roles:
  agent:
    kind: agent
    grants:
      invoices.read: record.customer_email == actor.user_name
      refunds.create: true
