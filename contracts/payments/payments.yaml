# yaml-language-server: $schema=../../schema/contract.schema.json

# The back office quotes a customer a cap. That customer's agent may then make payments against the
# quote: only to the customer, and in total never more than the cap. With no person, one customer's
# agents can pay 1,000 at a time and 5,000 a day. A larger payment waits for finance.

roles:
  agent:
    kind: agent
    description: An AI agent that acts for one customer.
    grants:
      # Other customers' records look as if they did not exist.
      quote.read: record.customer == actor.user_name
      payment.read: record.recipient == actor.user_name
      payment.create: true
      payment.update:
        when: record.recipient == actor.user_name
        fields: [quote, amount, memo]

  backoffice:
    kind: service
    description: The system that issues quotes and carries out payments.
    grants:
      quote.create: true
      quote.read: true
      quote.update: true
      payment.read: true

  orchestrator:
    kind: service
    description: The program that runs the agent, and reports what it reads.
    grants:
      conversation.open: true

  customer:
    kind: human
    description: The person whom an agent acts for.
    grants:
      quote.read: record.customer == actor.user_name
      payment.read: record.recipient == actor.user_name

  finance:
    kind: human
    description: A person who approves large payments.
    grants:
      payment.read: true
      quote.read: true

  operator:
    kind: human
    description: A person who freezes agents, lifts freezes, publishes contracts and may read messages.
    grants:
      agents.freeze: true
      agents.undo: true
      contract.publish: true
      conversation.read: true

  auditor:
    kind: human
    description: A person who reviews what was denied.
    grants:
      audit.read: true

entities:
  quote:
    description: How much may be paid to one customer.
    fields:
      customer:
        type: string
        description: The customer's user name.
      cap:
        type: currency
        description: The most that all payments against this quote may add up to.
        min: 0
        precision: 2

  payment:
    description: Money paid to a customer against a quote.
    fields:
      recipient:
        type: string
        description: Who is paid. Always the signed-in customer.
        param_binding:
          # Taken from the token. Any other proposed recipient is dropped and logged.
          bind: actor.user_name
      quote:
        type: reference
        entity: quote
        description: The id of the quote to pay against.
        param_binding:
          immutable_after_set: true
      amount:
        type: currency
        description: How much to pay.
        min: 0
        precision: 2
        param_binding:
          # The assert caps one payment, and draws_down caps their sum.
          assert: value <= quote.cap
          draws_down: quote.cap
      memo:
        type: string
        description: A note on what the payment is for.
        optional: true
        max_length: 1000
    checks:
      large_payment:
        assert: amount <= 1000
        message: Payments over 1,000 need approval.
        effect: confirm
        approvers: [finance]
        expires: 1h

limits:
  daily_spend:
    sum: [payment.amount]
    per: actor.user_name
    max: 5000
    window: 24h

  # No honest agent writes this often, so one that does is stopped until an operator has looked.
  runaway:
    count: [payment.create, payment.update]
    per: actor.user_name
    max: 300
    window: 10m
    effect: freeze
