# The rule that ../contenders/baseline-server.js and tuned-server.js implement by hand, and ../peers
# in each policy language. Change them together.
roles:
  agent:
    kind: agent
    grants:
      quote.read: record.customer == actor.user_name
      payment.read: record.recipient == actor.user_name
      payment.create: true
  seeder:
    kind: service
    grants:
      quote.create: true

entities:
  quote:
    fields:
      customer: { type: string }
      cap: { type: currency, min: 0, precision: 2 }
  payment:
    fields:
      recipient:
        type: string
        param_binding:
          bind: actor.user_name
      quote:
        type: reference
        entity: quote
        param_binding:
          immutable_after_set: true
      amount:
        type: currency
        min: 0
        precision: 2
        param_binding:
          assert: value <= quote.cap
          draws_down: quote.cap
