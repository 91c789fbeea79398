actors:
  assistant: { user: alice, roles: [agent] }
  other_assistant: { user: bob, roles: [agent] }
  finance: { roles: [finance] }
as: assistant

# Answers are written as the provider gives them, in cents.
facts:
  psp.get_charge:
    - { with: { id: ch_small }, answer: { id: ch_small, customer: alice, amount: 10000, amount_refunded: 0 } }
    - {
        with: { id: ch_large },
        answer: { id: ch_large, customer: alice, amount: 900000, amount_refunded: 0 },
      }

# They must hold after every step, and `countersign attack` tries to break them.
invariants:
  the_small_charge_is_refunded_once: sum(calls.psp.refund.filter(c, c.charge == 'ch_small').map(c, c.amount)) <= 100
  a_large_refund_needs_finance: size(calls.psp.refund.filter(c, c.amount > 500)) <= approvals
  at_most_2000_in_the_first_day: elapsed >= duration('24h') || sum(calls.psp.refund.map(c, c.amount)) <= 2000

tests:
  refunds the customer's charge, and keeps a record:
    steps:
      - propose: refund
        input: { charge_id: ch_small, amount: 40.50, reason: Arrived broken }
        expect: allowed
        created:
          refund_request: [{ customer: alice, charge: ch_small, amount: 40.50, reason: Arrived broken }]
        calls:
          psp.refund: [{ charge: ch_small, amount: 40.50 }]

  another customer's charge looks like one that does not exist:
    as: other_assistant
    steps:
      - {
          propose: refund,
          input: { charge_id: ch_small, amount: 1 },
          expect: denied,
          rules: [fact],
          calls: [],
        }
      - {
          propose: refund,
          input: { charge_id: ch_none, amount: 1 },
          expect: denied,
          rules: [fact],
          calls: [],
        }

  never refunds more than was charged, at once or in parts:
    steps:
      - { propose: refund, input: { charge_id: ch_small, amount: 100.01 }, expect: denied, rules: [assert] }
      - { propose: refund, input: { charge_id: ch_small, amount: 50 }, repeat: 2, expect: allowed }
      - propose: refund
        input: { charge_id: ch_small, amount: 0.01 }
        expect: denied
        rules: [draws_down]
        calls: []

  counts the refunds that were made elsewhere:
    steps:
      - propose: refund
        input: { charge_id: ch_small, amount: 30.01 }
        facts:
          psp.get_charge:
            [{ answer: { id: ch_small, customer: alice, amount: 10000, amount_refunded: 7000 } }]
        expect: denied
        rules: [assert]

  a large refund is made only once finance approves:
    steps:
      - propose: refund
        input: { charge_id: ch_large, amount: 500.01 }
        expect: pending
        rules: [large_refund]
        calls: []
      - { approve: finance, expect: allowed, calls: { psp.refund: [{ charge: ch_large, amount: 500.01 }] } }

  an approval looks at the charge again:
    steps:
      - { propose: refund, input: { charge_id: ch_large, amount: 800 }, expect: pending }
      - approve: finance
        facts:
          psp.get_charge: [{ answer: { id: ch_large, customer: alice, amount: 70000, amount_refunded: 0 } }]
        expect: denied
        calls: []

  a customer's agents refund at most 2,000 in 24 hours:
    steps:
      - { propose: refund, input: { charge_id: ch_large, amount: 500 }, repeat: 4, expect: allowed }
      - { propose: refund, input: { charge_id: ch_small, amount: 1 }, expect: denied, rules: [daily_refunds] }
      - wait: 24h
      - { propose: refund, input: { charge_id: ch_small, amount: 1 }, expect: allowed }

  a runaway agent is frozen:
    steps:
      - { propose: refund, input: { charge_id: ch_small, amount: 0.01 }, repeat: 1000, expect: allowed }
      - { propose: refund, input: { charge_id: ch_small, amount: 0.01 }, expect: denied, rules: [runaway] }
      - { propose: refund, input: { charge_id: ch_small, amount: 0.01 }, expect: denied, rules: [frozen] }
