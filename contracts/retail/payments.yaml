functions:
  row:
    params: [type, amount, method]
    value: "{'transaction_type': type, 'amount': amount, 'payment_method_id': method}"
  net_paid:
    description: What a method has paid for an order, less what it has had back.
    params: [order, method]
    value: >
      max(0, order.payment_history.filter(row, row.payment_method_id == method)
        .map(row, row.transaction_type == 'payment' ? row.amount : -row.amount).sum())

actions:
  cancel_pending_order:
    description: Cancel a pending order, and refund what each payment method has paid.
    input: { order_id: order_id, reason: cancel_reason }
    let:
      methods: distinct(order_id.payment_history.map(row, row.payment_method_id))
      refunds: methods.map(method, row('refund', net_paid(order_id, method), method)).filter(row, row.amount > 0)
    checks: [is_pending]
    effects:
      - for_each: methods
        when: has(item.balance) && net_paid(order_id, item) > 0
        update: item
        set: { balance: 'item.balance + net_paid(order_id, item)' }
      - update: order_id
        set: { status: cancelled, cancel_reason: reason, payment_history: order_id.payment_history + refunds }

  modify_pending_order_payment:
    description: Pay for a pending order with another method, and refund the first.
    input: { order_id: order_id, payment_method_id: method_id }
    let:
      payment: order_id.payment_history[0]
      charge: payment.amount
      method: payment_method_id
      old_method: payment.payment_method_id
    checks:
      - is_pending
      - gift_card_covers
      - paid_once:
          assert: size(order_id.payment_history) == 1 && payment.transaction_type == 'payment'
          message: The order must have one payment and no refund.
      - different_method:
          { assert: method != old_method, message: The order is paid with this method already. }
    effects:
      - update: order_id
        set:
          payment_history: >
            order_id.payment_history + [row('payment', charge, method), row('refund', charge, old_method)]
      - { when: has(method.balance), update: method, set: { balance: method.balance - charge } }
      - { when: has(old_method.balance), update: old_method, set: { balance: old_method.balance + charge } }
