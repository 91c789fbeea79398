# yaml-language-server: $schema=../../schema/contract.schema.json

# A customer's agent may refund that customer's charges at a payment provider: in total never more
# than was charged. The service fetches the charge and makes the refund, so the agent never holds the
# provider's key. A large refund waits for a person, and limits bound a day's refunds.

types:
  # The limits below are in dollars, so a charge in another currency is not refunded.
  money: { type: currency, currency: USD, min: 0 }

connectors:
  psp:
    description: The payment provider, with an API shaped like Stripe's.
    type: http
    # COUNTERSIGN_CONNECTOR_PSP_URL replaces this.
    url: http://127.0.0.1:8790/v1
    auth: { secret: psp_key }
    # It makes one refund for each Idempotency-Key, so a call whose answer was lost is sent again.
    idempotent: true
    # It counts in cents. Agents, rules and approvers see dollars.
    minor_units: true
    operations:
      get_charge:
        method: GET
        path: /charges/{id}
        input: { id: string }
        output:
          id: string
          customer: string
          amount: money
          amount_refunded: money
          description: { type: string, optional: true, untrusted: true }
      refund:
        method: POST
        path: /refunds
        body: form
        input: { charge: string, amount: money }
        output: { id: string, status: string }
        # It answers 200 for these too. A refund that is `pending` counts as made.
        failed_when: { status: [failed, canceled] }

roles:
  agent:
    kind: agent
    description: An AI agent that acts for one customer.
    grants:
      refund: true
      refund_request.read: record.customer == actor.user_name

  finance:
    kind: human
    description: Approves large refunds.
    grants:
      refund_request.read: true

  operator:
    kind: human
    description: Runs the service, and settles a call whose outcome is unknown.
    grants:
      refund_request.read: true
      calls.settle: true
      agents.freeze: true
      agents.undo: true
      contract.publish: true

  auditor:
    kind: human
    grants:
      audit.read: true

entities:
  refund_request:
    description: A refund that was allowed. Its proposal says whether the provider has made it.
    fields:
      customer: string
      charge: string
      amount: money
      reason: { type: string, max_length: 500, optional: true }

actions:
  refund:
    description: Refund all or part of one of the customer's charges.
    input:
      charge_id: { type: string, max_length: 100, description: "The provider's id of the charge." }
      amount:
        type: money
        min: 0.01
        param_binding:
          assert: value <= charge.amount - charge.amount_refunded
          # The total is also kept here, in case the charge is slow to show a refund.
          draws_down: charge.amount
      reason: { type: string, max_length: 500, optional: true }
    facts:
      charge:
        from: psp.get_charge
        with: { id: charge_id }
        # Other customers' charges look as if they did not exist.
        scope: record.customer == actor.user_name
    checks:
      large_refund:
        assert: amount <= 500
        message: A refund of more than 500 needs approval from finance.
        effect: confirm
        approvers: [finance]
    effects:
      - create: refund_request
        set: { customer: charge.customer, charge: charge.id, amount: amount, reason: reason }
      - call: psp.refund
        with: { charge: charge.id, amount: amount }

limits:
  daily_refunds:
    sum: refund.amount
    per: actor.user_name
    max: 2000
    window: 24h
    message: One customer's refunds come to at most 2,000 in 24 hours.

  runaway:
    count: refund
    per: actor.user_name
    max: 1000
    window: 1h
    effect: freeze
