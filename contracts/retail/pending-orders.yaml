actions:
  cancel_pending_order:
    description: Cancel a pending order, and refund what each payment method has paid.
    input:
      order_id: { type: reference, entity: order }
      reason: cancel_reason
    let:
      order: order_id
      methods: distinct(order.payment_history.map(row, row.payment_method_id))
      # Net of earlier refunds: a method that was replaced has had its money back already.
      refunds: >
        methods.map(method, {
          'transaction_type': 'refund',
          'payment_method_id': method,
          'amount': order.payment_history
            .filter(row, row.payment_method_id == method)
            .map(row, row.transaction_type == 'payment' ? row.amount : -row.amount)
            .sum()
        }).filter(refund, refund.amount > 0)
    checks:
      is_pending:
        assert: order.status == 'pending'
        message: Only a pending order can be cancelled.
    effects:
      - update: order
        set:
          status: "'cancelled'"
          cancel_reason: reason
          payment_history: order.payment_history + refunds
      - for_each: refunds
        as: refund
        when: has(refund.payment_method_id.balance)
        update: refund.payment_method_id
        set:
          balance: refund.payment_method_id.balance + refund.amount

  modify_pending_order_address:
    description: Change where a pending order is sent.
    input:
      order_id: { type: reference, entity: order }
      address1: text
      address2: text
      city: text
      state: text
      zip: text
      country: text
    checks:
      is_pending:
        assert: order_id.status == 'pending'
        message: Only a pending order can be sent elsewhere.
    effects:
      - update: order_id
        set:
          address: >
            {'address1': address1, 'address2': address2, 'city': city, 'state': state, 'zip': zip, 'country': country}

  modify_pending_order_payment:
    description: Pay for a pending order with another method, and refund the first.
    input:
      order_id: { type: reference, entity: order }
      payment_method_id: { type: reference, entity: payment_method }
    let:
      order: order_id
      payment: order.payment_history[0]
      old_method: payment.payment_method_id
      new_method: payment_method_id
    checks:
      is_pending:
        assert: order.status == 'pending'
        message: Only a pending order can be paid another way.
      paid_once:
        assert: size(order.payment_history) == 1 && payment.transaction_type == 'payment'
        message: The order must have one payment and no refund.
      different_method:
        assert: new_method != old_method
        message: The order is paid with this method already.
      gift_card_covers:
        assert: '!has(new_method.balance) || new_method.balance >= payment.amount'
        message: The gift card's balance does not cover the order.
    effects:
      - update: order
        set:
          payment_history: >
            order.payment_history + [
              payment.merge({'payment_method_id': new_method}),
              payment.merge({'transaction_type': 'refund'})
            ]
      - when: has(new_method.balance)
        update: new_method
        set: { balance: new_method.balance - payment.amount }
      - when: has(old_method.balance)
        update: old_method
        set: { balance: old_method.balance + payment.amount }

  modify_pending_order_items:
    description: >-
      Swap items of a pending order for other variants of the same products, and charge or refund the
      difference. After this the order cannot be changed or cancelled.
    input:
      order_id: { type: reference, entity: order }
      item_ids: item_ids
      new_item_ids: new_item_ids
      payment_method_id: { type: reference, entity: payment_method }
    let:
      order: order_id
      method: payment_method_id
      ordered_ids: order.items.map(line, line.item_id)
      places: ordered_ids.positions(item_ids)
      swaps: "zip({'old': places.map(place, order.items[place]), 'new': new_item_ids})"
      difference: sum(swaps.map(swap, swap.new.price - swap.old.price))
      new_lines: >
        swaps.map(swap, swap.old.merge({'item_id': swap.new.id, 'price': swap.new.price, 'options': swap.new.options}))
    checks:
      - is_pending:
          assert: order.status == 'pending'
          message: Only a pending order's items can be changed, and only once.
      - items_in_order
      - one_new_item_each
      - same_product
      - different_variant
      - available
      - gift_card_covers
    effects:
      - update: order
        set:
          status: "'pending (item modified)'"
          items: order.items.replaceAt(places, new_lines)
          payment_history: >
            order.payment_history + [{
              'transaction_type': difference > 0 ? 'payment' : 'refund',
              'amount': abs(difference),
              'payment_method_id': method
            }]
      - when: has(method.balance)
        update: method
        set: { balance: method.balance - difference }
