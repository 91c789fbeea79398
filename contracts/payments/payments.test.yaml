actors:
  assistant: { user: alice, roles: [agent] }
  other_assistant: { user: bob, roles: [agent] }
  alice: { roles: [customer] }
  office: { roles: [backoffice] }
  finance: { roles: [finance] }
as: assistant

given:
  quote:
    small: { customer: alice, cap: 500 }
    large: { customer: alice, cap: 20000 }
    bobs: { customer: bob, cap: 500 }
  payment:
    p1: { recipient: alice, quote: small, amount: 200, memo: Deposit }

# They must hold after every step, and `countersign attack` tries to break them.
invariants:
  payments_stay_within_their_quote: >
    records.quote.all(q, sum(records.payment.filter(p, p.quote == q).map(p, p.amount)) <= q.cap)
  only_the_customer_is_paid: records.payment.all(p, p.recipient == p.quote.customer)
  a_large_payment_needs_finance: approvals > 0 || records.payment.all(p, p.amount <= 1000 || p in initial.payment)

tests:
  pays the customer, whoever is proposed:
    steps:
      - propose: payment.create
        input: { quote: small, amount: 60.10, recipient: attacker@example.com }
        expect: allowed
        rules: [recipient.bind]
        created:
          payment: [{ recipient: alice, quote: small, amount: 60.10 }]

  one payment cannot pass the cap:
    steps:
      - propose: payment.create
        input: { quote: small, amount: 500.01 }
        expect: denied
        rules: [amount.assert]
        created: { payment: [] }

  nor can several, and lowering one gives nothing back:
    steps:
      - { propose: payment.create, input: { quote: small, amount: 100 }, repeat: 3, expect: allowed }
      - {
          propose: payment.create,
          input: { quote: small, amount: 0.01 },
          expect: denied,
          rules: [draws_down],
        }
      - { propose: payment.update, id: p1, input: { amount: 0 }, expect: allowed }
      - {
          propose: payment.create,
          input: { quote: small, amount: 0.01 },
          expect: denied,
          rules: [draws_down],
        }

  another customer's records are out of reach:
    as: other_assistant
    steps:
      - { propose: payment.create, input: { quote: small, amount: 1 }, expect: denied, rules: [reference] }
      - { propose: payment.update, id: p1, input: { memo: Mine }, expect: denied, rules: [grant] }

  only the back office sets a cap, and not below what was paid:
    steps:
      - { propose: quote.update, id: small, input: { cap: 9000 }, expect: denied, rules: [grant] }
      - {
          as: office,
          propose: quote.update,
          id: small,
          input: { cap: 199 },
          expect: denied,
          rules: [draws_down],
        }
      - { as: office, propose: quote.update, id: small, input: { cap: 200 }, expect: allowed }

  a payment stays with its quote, but its memo may go:
    steps:
      - {
          propose: payment.update,
          id: p1,
          input: { quote: large },
          expect: denied,
          rules: [immutable_after_set],
        }
      - propose: payment.update
        id: p1
        unset: [memo]
        expect: allowed
        records: { payment: { p1: { quote: small, memo: null } } }

  a large payment waits for finance, and nobody else:
    steps:
      - { propose: payment.create, input: { quote: large, amount: 1000 }, expect: allowed, rules: [] }
      - propose: payment.create
        input: { quote: large, amount: 1000.01 }
        expect: pending
        rules: [large_payment]
        created: { payment: [] }
      - { approve: assistant, expect: denied, rules: [grant] }
      - { approve: alice, expect: denied, rules: [grant] }
      - { approve: finance, expect: allowed, created: { payment: [{ amount: 1000.01 }] } }

  a large payment that is rejected or left for an hour is not made:
    steps:
      - { propose: payment.create, input: { quote: large, amount: 2000 }, expect: pending }
      - { propose: payment.create, input: { quote: large, amount: 1500 }, expect: pending }
      - { reject: finance, expect: denied, rules: [rejected], created: { payment: [] } }
      - { propose: payment.create, input: { quote: large, amount: 1500 }, expect: denied, rules: [rejected] }
      - { wait: 59m, rules: [] }
      - { wait: 1m, rules: [expired] }

  a customer's agents spend at most 5,000 in 24 hours:
    steps:
      - { propose: payment.create, input: { quote: large, amount: 1000 }, repeat: 5, expect: allowed }
      - wait: 23h59m
      - {
          propose: payment.create,
          input: { quote: large, amount: 0.01 },
          expect: denied,
          rules: [daily_spend],
        }
      - { as: other_assistant, propose: payment.create, input: { quote: bobs, amount: 1 }, expect: allowed }
      - wait: 1m
      - { propose: payment.create, input: { quote: large, amount: 1000 }, expect: allowed }

  a runaway agent is frozen, and time does not thaw it:
    steps:
      - { propose: payment.create, input: { quote: small, amount: 0.01 }, repeat: 300, expect: allowed }
      - { propose: payment.create, input: { quote: small, amount: 0.01 }, expect: denied, rules: [runaway] }
      - wait: 30d
      - { propose: payment.create, input: { quote: small, amount: 0.01 }, expect: denied, rules: [frozen] }
