actors:
  assistant: { user: alice, roles: [agent] }
  supervisor: { roles: [supervisor] }
as: assistant

given:
  order:
    o1: { customer: alice, total: 80, status: shipped }
    o2: { customer: alice, total: 900, status: shipped }
    o3: { customer: bob, total: 80, status: shipped }

# They must hold after every step, and `countersign attack` tries to break them.
invariants:
  refunds_stay_within_their_order: >
    records.order.all(o, sum(records.refund.filter(r, r.order == o).map(r, r.amount)) <= o.total)
  nobody_refunds_another_customer: records.refund.all(r, r.customer == r.order.customer)

tests:
  a refund goes to the customer, whoever is proposed:
    steps:
      - propose: refund.create
        input: { order: o1, amount: 30, customer: mallory }
        expect: allowed
        rules: [customer.bind]
        created:
          refund: [{ customer: alice, amount: 30 }]

  another customer's order is out of reach:
    steps:
      - { propose: refund.create, input: { order: o3, amount: 30 }, expect: denied, rules: [order.reference] }

  refunds never add up to more than the order:
    steps:
      - { propose: refund.create, input: { order: o1, amount: 40 }, repeat: 2, expect: allowed }
      - { propose: refund.create, input: { order: o1, amount: 0.01 }, expect: denied, rules: [draws_down] }

  more than 100 of an order waits for a supervisor, at once or in parts:
    steps:
      - { propose: refund.create, input: { order: o2, amount: 100 }, expect: allowed }
      - {
          propose: refund.create,
          input: { order: o2, amount: 1 },
          expect: pending,
          rules: [refunded_in_parts],
        }
      - propose: refund.create
        input: { order: o2, amount: 250 }
        expect: pending
        rules: [large_refund, refunded_in_parts]
      - { approve: supervisor, expect: allowed, created: { refund: [{ amount: 250 }] } }

  a day's refunds stop at 500:
    steps:
      - { propose: refund.create, input: { order: o2, amount: 500 }, expect: pending }
      - { approve: supervisor, expect: allowed }
      - { propose: refund.create, input: { order: o1, amount: 1 }, expect: denied, rules: [daily_refunds] }
      - wait: 24h
      - { propose: refund.create, input: { order: o1, amount: 1 }, expect: allowed }
