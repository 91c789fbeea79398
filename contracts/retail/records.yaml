entities:
  customer:
    description: Its id is the user name in the customer's token.
    fields:
      name: { type: object, fields: { first_name: text, last_name: text } }
      email: text
      address: address

  variant:
    description: A product in one combination of options.
    fields: { product_id: text, name: text, options: options, available: boolean, price: price }

  payment_method:
    fields:
      user_id: { type: reference, entity: customer, param_binding: { immutable_after_set: true } }
      source: { type: enum, values: [credit_card, gift_card, paypal] }
      brand: { type: text, optional: true }
      last_four: { type: text, optional: true }
      balance: { type: money, max: 50000, optional: true }
    checks:
      # So the actions can take `has(method.balance)` to mean a gift card.
      only_gift_cards_have_balance:
        assert: has(balance) == (source == 'gift_card')
        message: A gift card has a balance, and no other payment method has one.
      only_credit_cards_have_details:
        assert: source == 'credit_card' || (!has(brand) && !has(last_four))
        message: Only a credit card has a brand and last four digits.

  order:
    fields:
      user_id: { type: reference, entity: customer, param_binding: { immutable_after_set: true } }
      address: address
      status:
        type: enum
        values:
          [
            pending,
            pending (item modified),
            processed,
            delivered,
            cancelled,
            return requested,
            exchange requested,
          ]
        transitions:
          moves:
            - { from: pending, to: [cancelled, pending (item modified)] }
            - { from: [pending, pending (item modified)], to: processed, roles: [backoffice] }
            - { from: processed, to: delivered, roles: [backoffice] }
            - { from: delivered, to: [return requested, exchange requested] }
      items: { type: list, items: line, max_length: 20 }
      payment_history: { type: list, items: transaction, max_length: 8 }
      fulfillments: { type: list, items: { type: object, fields: { tracking_id: texts, item_ids: texts } } }
      cancel_reason: { type: cancel_reason, optional: true }
      return_items: { type: item_ids, optional: true }
      return_payment_method_id: { type: method_id, optional: true }
      exchange_items: { type: item_ids, optional: true }
      exchange_new_items: { type: new_item_ids, optional: true }
      exchange_payment_method_id: { type: method_id, optional: true }
      exchange_price_difference: { type: money, min: -20000, optional: true }
    checks:
      # Refunds go back to the methods in the history, so none of them may be someone else's.
      paid_by_its_customer:
        assert: payment_history.all(row, row.payment_method_id.user_id == user_id)
        message: Every payment method of an order must belong to its customer.
