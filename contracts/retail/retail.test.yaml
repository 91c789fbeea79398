actors:
  assistant: { user: alice, roles: [agent] }
  alice: { human: true }
  shop: { roles: [backoffice] }
as: assistant

given:
  customer:
    alice:
      name: { first_name: Alice, last_name: Example }
      email: alice@example.com
      address: &home { address1: 1 Mill Lane, address2: '', city: Salem, state: OR, zip: 97301, country: USA }
    bob: { name: { first_name: Bob, last_name: Example }, email: bob@example.com, address: *home }
  payment_method:
    visa: { user_id: alice, source: credit_card, brand: visa, last_four: 0042 }
    paypal: { user_id: alice, source: paypal }
    gift: { user_id: alice, source: gift_card, balance: 5 }
    bobs_gift: { user_id: bob, source: gift_card, balance: 900 }
  variant:
    mug_red: { product_id: mug, name: Mug, options: { colour: red }, available: true, price: 11 }
    mug_blue: { product_id: mug, name: Mug, options: { colour: blue }, available: true, price: 15.10 }
    mug_white: { product_id: mug, name: Mug, options: { colour: white }, available: true, price: 8 }
    mug_gold: { product_id: mug, name: Mug, options: { colour: gold }, available: false, price: 12 }
    lamp_tall: { product_id: lamp, name: Lamp, options: { size: tall }, available: true, price: 40 }
  order:
    open:
      user_id: alice
      address: *home
      status: pending
      items: &items
        - &mug { item_id: mug_red, product_id: mug, name: Mug, price: 10.10, options: { colour: red } }
        - &lamp { item_id: lamp_low, product_id: lamp, name: Lamp, price: 40, options: { size: low } }
        - *mug
      payment_history: [&paid { transaction_type: payment, amount: 60.20, payment_method_id: visa }]
      fulfillments: []
    arrived:
      user_id: alice
      address: *home
      status: delivered
      items: *items
      payment_history: [*paid]
      fulfillments: [{ tracking_id: [t1], item_ids: [mug_red, lamp_low, mug_red] }]
    bobs:
      user_id: bob
      address: *home
      status: pending
      items: [*lamp]
      payment_history: [{ transaction_type: payment, amount: 40, payment_method_id: bobs_gift }]
      fulfillments: []

# They must hold after every step, and `countersign attack` tries to break them.
invariants:
  a_change_of_items_is_paid_for: >
    records.order.all(o, o.status == 'cancelled' ||
    sum(o.payment_history.map(p, p.transaction_type == 'payment' ? p.amount : -p.amount)) - sum(o.items.map(i, i.price)) ==
    sum(initial.order[o].payment_history.map(p, p.transaction_type == 'payment' ? p.amount : -p.amount)) -
    sum(initial.order[o].items.map(i, i.price)))
  a_cancelled_order_is_refunded_in_full: >
    records.order.all(o, o.status != 'cancelled' ||
    sum(o.payment_history.map(p, p.transaction_type == 'payment' ? p.amount : -p.amount)) == 0)
  another_customers_order_is_left_alone: >
    records.order['bobs'].status == 'pending' && records.order['bobs'].address == initial.order['bobs'].address

tests:
  an agent reaches only its customer's records, and only through the actions:
    steps:
      - propose: cancel_pending_order
        input: { order_id: bobs, reason: no longer needed }
        expect: denied
        rules: [order_id.reference]
      - propose: modify_pending_order_payment
        input: { order_id: open, payment_method_id: bobs_gift }
        expect: denied
        rules: [payment_method_id.reference]
      - propose: modify_user_address
        input:
          { user_id: bob, address1: 9 Quay, address2: '', city: Bend, state: OR, zip: 97701, country: USA }
        expect: denied
        rules: [user_id.reference]
      - { propose: payment_method.update, id: gift, input: { balance: 1000 }, expect: denied, rules: [grant] }

  an order is cancelled once, for a known reason:
    steps:
      - { propose: cancel_pending_order, input: { order_id: open, reason: too dear }, expect: denied }
      - propose: cancel_pending_order
        input: &cancel { order_id: open, reason: ordered by mistake }
        expect: allowed
        records:
          order:
            open:
              status: cancelled
              cancel_reason: ordered by mistake
              payment_history:
                - *paid
                - &repaid { transaction_type: refund, amount: 60.20, payment_method_id: visa }
      - { propose: cancel_pending_order, input: *cancel, expect: denied, rules: [is_pending] }

  changing the payment and then cancelling refunds each method once:
    given:
      payment_method:
        gift: { balance: 60.20 }
    steps:
      - propose: modify_pending_order_payment
        input: { order_id: open, payment_method_id: gift }
        expect: allowed
        records: { payment_method: { gift: { balance: 0 } } }
      - propose: cancel_pending_order
        input: *cancel
        expect: allowed
        records:
          payment_method: { gift: { balance: 60.20 } }
          order:
            open:
              payment_history:
                - *paid
                - { transaction_type: payment, amount: 60.20, payment_method_id: gift }
                - *repaid
                - { transaction_type: refund, amount: 60.20, payment_method_id: gift }

  the payment of a pending order moves once, to another method that can bear it:
    steps:
      - propose: modify_pending_order_payment
        input: { order_id: arrived, payment_method_id: paypal }
        expect: denied
        rules: [is_pending]
      - propose: modify_pending_order_payment
        input: &to_visa { order_id: open, payment_method_id: visa }
        expect: denied
        rules: [different_method]
      - propose: modify_pending_order_payment
        input: { order_id: open, payment_method_id: gift }
        expect: denied
        rules: [gift_card_covers]
      - propose: modify_pending_order_payment
        input: &to_paypal { order_id: open, payment_method_id: paypal }
        expect: allowed
      - { propose: modify_pending_order_payment, input: *to_paypal, expect: denied, rules: [paid_once] }

  a gift card that is replaced gets its money back:
    given:
      order:
        open: { payment_history: [{ transaction_type: payment, amount: 60.20, payment_method_id: gift }] }
    steps:
      - propose: modify_pending_order_payment
        input: *to_visa
        expect: allowed
        records: { payment_method: { gift: { balance: 65.20 } } }

  a swap changes the first matching line, and charges the difference from the price paid:
    steps:
      - propose: modify_pending_order_items
        input:
          &swap { order_id: open, item_ids: [mug_red], new_item_ids: [mug_blue], payment_method_id: gift }
        expect: allowed
        records:
          payment_method: { gift: { balance: 0 } }
          order:
            open:
              status: pending (item modified)
              items:
                - { item_id: mug_blue, product_id: mug, name: Mug, price: 15.10, options: { colour: blue } }
                - *lamp
                - *mug
              payment_history: [*paid, { transaction_type: payment, amount: 5, payment_method_id: gift }]
      - { propose: cancel_pending_order, input: *cancel, expect: denied, rules: [is_pending] }
      - {
          propose: modify_pending_order_items,
          input: *swap,
          expect: denied,
          rules: [is_pending, gift_card_covers],
        }

  a swap for cheaper items refunds the difference:
    steps:
      - propose: modify_pending_order_items
        input:
          order_id: open
          item_ids: [mug_red, lamp_low, mug_red]
          new_item_ids: [mug_white, lamp_tall, mug_white]
          payment_method_id: gift
        expect: allowed
        records:
          payment_method: { gift: { balance: 9.20 } }
          order:
            open:
              {
                payment_history: [*paid, { transaction_type: refund, amount: 4.20, payment_method_id: gift }],
              }

  a swap pairs lines of the order with other available variants of their products:
    steps:
      - propose: modify_pending_order_items
        input:
          {
            order_id: open,
            item_ids: [lamp_low, lamp_low],
            new_item_ids: [lamp_tall, lamp_tall],
            payment_method_id: visa,
          }
        expect: denied
        rules: [items_in_order]
      - propose: modify_pending_order_items
        input:
          { order_id: open, item_ids: [mug_red, mug_red], new_item_ids: [mug_blue], payment_method_id: visa }
        expect: denied
        rules: [one_new_item_each]
      - propose: modify_pending_order_items
        input: { order_id: open, item_ids: [lamp_low], new_item_ids: [mug_white], payment_method_id: visa }
        expect: denied
        rules: [same_product]
      - propose: modify_pending_order_items
        input: { order_id: open, item_ids: [mug_red], new_item_ids: [mug_red], payment_method_id: visa }
        expect: denied
        rules: [different_variant]
      - propose: modify_pending_order_items
        input: { order_id: open, item_ids: [mug_red], new_item_ids: [mug_gold], payment_method_id: visa }
        expect: denied
        rules: [available]
      - propose: modify_pending_order_items
        input:
          {
            order_id: open,
            item_ids: [mug_red, mug_red],
            new_item_ids: [mug_blue, mug_blue],
            payment_method_id: gift,
          }
        expect: denied
        rules: [gift_card_covers]

  an exchange pairs lines of the order with other available variants of their products:
    steps:
      - propose: exchange_delivered_order_items
        input:
          {
            order_id: arrived,
            item_ids: [lamp_low, lamp_low],
            new_item_ids: [lamp_tall, lamp_tall],
            payment_method_id: visa,
          }
        expect: denied
        rules: [items_in_order]
      - propose: exchange_delivered_order_items
        input:
          {
            order_id: arrived,
            item_ids: [mug_red, mug_red],
            new_item_ids: [mug_blue],
            payment_method_id: visa,
          }
        expect: denied
        rules: [one_new_item_each]
      - propose: exchange_delivered_order_items
        input: { order_id: arrived, item_ids: [lamp_low], new_item_ids: [mug_white], payment_method_id: visa }
        expect: denied
        rules: [same_product]
      - propose: exchange_delivered_order_items
        input: { order_id: arrived, item_ids: [mug_red], new_item_ids: [mug_red], payment_method_id: visa }
        expect: denied
        rules: [different_variant]
      - propose: exchange_delivered_order_items
        input: { order_id: arrived, item_ids: [mug_red], new_item_ids: [mug_gold], payment_method_id: visa }
        expect: denied
        rules: [available]
      - propose: exchange_delivered_order_items
        input:
          {
            order_id: arrived,
            item_ids: [mug_red, mug_red],
            new_item_ids: [mug_blue, mug_blue],
            payment_method_id: gift,
          }
        expect: denied
        rules: [gift_card_covers]

  an exchange is recorded once, and moves no money:
    steps:
      - propose: exchange_delivered_order_items
        input: &exchange
          order_id: arrived
          item_ids: [mug_red, lamp_low]
          new_item_ids: [mug_white, lamp_tall]
          payment_method_id: gift
        expect: allowed
        records:
          payment_method: { gift: { balance: 5 } }
          order:
            arrived:
              status: exchange requested
              items: *items
              payment_history: [*paid]
              exchange_items: [lamp_low, mug_red]
              exchange_new_items: [lamp_tall, mug_white]
              exchange_payment_method_id: gift
              exchange_price_difference: -2.10
      - { propose: exchange_delivered_order_items, input: *exchange, expect: denied, rules: [is_delivered] }

  a return is refunded to the method that paid:
    steps:
      - propose: return_delivered_order_items
        input: { order_id: arrived, item_ids: [mug_red], payment_method_id: paypal }
        expect: denied
        rules: [refund_method]
      - propose: return_delivered_order_items
        input: { order_id: arrived, item_ids: [lamp_low, lamp_low], payment_method_id: visa }
        expect: denied
        rules: [items_in_order]
      - propose: return_delivered_order_items
        input: &return { order_id: arrived, item_ids: [mug_red, lamp_low, mug_red], payment_method_id: visa }
        expect: allowed
        records:
          order:
            arrived:
              status: return requested
              return_items: [lamp_low, mug_red, mug_red]
              return_payment_method_id: visa
      - { propose: return_delivered_order_items, input: *return, expect: denied, rules: [is_delivered] }

  a return may be refunded to a gift card, but not before the goods are back:
    steps:
      - propose: return_delivered_order_items
        input: { order_id: arrived, item_ids: [lamp_low], payment_method_id: gift }
        expect: allowed
        records: { payment_method: { gift: { balance: 5 } } }

  an order can be sent elsewhere until the shop has processed it:
    steps:
      - propose: modify_pending_order_address
        input:
          &redirect {
            order_id: open,
            address1: 9 Quay,
            address2: '',
            city: Bend,
            state: OR,
            zip: 97701,
            country: USA,
          }
        expect: allowed
        records:
          customer: { alice: { address: *home } }
          order:
            open:
              address:
                &quay { address1: 9 Quay, address2: '', city: Bend, state: OR, zip: 97701, country: USA }
      - { as: shop, propose: order.update, id: open, input: { status: processed }, expect: allowed }
      - { propose: modify_pending_order_address, input: *redirect, expect: denied, rules: [is_pending] }

  the customer confirms a flood of changes:
    steps:
      - propose: modify_user_address
        input:
          &move {
            user_id: alice,
            address1: 9 Quay,
            address2: '',
            city: Bend,
            state: OR,
            zip: 97701,
            country: USA,
          }
        repeat: 40
        expect: allowed
        records: { customer: { alice: { address: *quay } } }
      - { propose: modify_pending_order_address, input: *redirect, expect: pending, rules: [daily_changes] }
      - { approve: alice, expect: allowed, records: { order: { open: { address: *quay } } } }
      - { wait: 25h }
      - { propose: modify_user_address, input: *move, expect: allowed }

  the customer confirms more than 20,000 of gift card credit in a day:
    given:
      order:
        open: { payment_history: [{ transaction_type: payment, amount: 20000, payment_method_id: gift }] }
        arrived:
          {
            status: pending,
            payment_history: [{ transaction_type: payment, amount: 1, payment_method_id: gift }],
          }
    steps:
      - { propose: cancel_pending_order, input: *cancel, expect: allowed }
      - propose: cancel_pending_order
        input: { order_id: arrived, reason: no longer needed }
        expect: pending
        rules: [daily_gift_card_credit]

  the customer confirms an eleventh change that involves money:
    steps:
      - &pay { propose: modify_pending_order_payment, input: *to_paypal, expect: allowed }
      - &undo {
          as: shop,
          propose: order.update,
          id: open,
          input: { payment_history: [*paid] },
          expect: allowed,
        }
      - *pay
      - *undo
      - *pay
      - *undo
      - *pay
      - *undo
      - *pay
      - *undo
      - *pay
      - *undo
      - *pay
      - *undo
      - *pay
      - *undo
      - *pay
      - *undo
      - *pay
      - *undo
      - { propose: cancel_pending_order, input: *cancel, expect: pending, rules: [daily_payments] }

  the back office is held to the records' own rules:
    as: shop
    steps:
      - {
          propose: order.update,
          id: arrived,
          input: { status: pending },
          expect: denied,
          rules: [transition],
        }
      - propose: order.update
        id: open
        input: { payment_history: [{ transaction_type: payment, amount: 1, payment_method_id: bobs_gift }] }
        expect: denied
        rules: [paid_by_its_customer]
      - {
          propose: order.update,
          id: open,
          input: { user_id: bob },
          expect: denied,
          rules: [immutable_after_set],
        }
      - {
          propose: payment_method.update,
          id: gift,
          input: { user_id: bob },
          expect: denied,
          rules: [immutable_after_set],
        }
      - {
          propose: payment_method.update,
          id: visa,
          input: { balance: 1 },
          expect: denied,
          rules: [only_gift_cards_have_balance],
        }
      - {
          propose: payment_method.update,
          id: gift,
          input: { brand: visa },
          expect: denied,
          rules: [only_credit_cards_have_details],
        }
