# These record a request. No money moves until the back office has the goods.

actions:
  return_delivered_order_items:
    description: Ask to return items of a delivered order. An order can have one return or one exchange.
    input:
      order_id: { type: reference, entity: order }
      item_ids: item_ids
      payment_method_id: { type: reference, entity: payment_method, description: Where the refund will go. }
    let:
      order: order_id
      method: payment_method_id
      payments: order.payment_history.filter(row, row.transaction_type == 'payment')
    checks:
      is_delivered:
        assert: order.status == 'delivered'
        message: Only a delivered order can be returned, and only once.
      items_in_order:
        assert: order.items.map(line, line.item_id).containsAll(item_ids)
        message: Each item must be a different line of the order.
      refund_method:
        assert: method.source == 'gift_card' || method == payments[0].payment_method_id
        message: The refund must go to the method that first paid for the order, or to a gift card.
    effects:
      - update: order
        set:
          status: "'return requested'"
          return_items: sort(item_ids)
          return_payment_method_id: method

  exchange_delivered_order_items:
    description: >-
      Ask to exchange items of a delivered order for other variants of the same products. An order can
      have one return or one exchange.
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
    checks:
      - is_delivered:
          assert: order.status == 'delivered'
          message: Only a delivered order can be exchanged, and only once.
      - items_in_order
      - one_new_item_each
      - same_product
      - different_variant
      - available
      - gift_card_covers
    effects:
      - update: order
        set:
          status: "'exchange requested'"
          exchange_items: sort(item_ids)
          exchange_new_items: sort(new_item_ids)
          exchange_payment_method_id: method
          exchange_price_difference: difference
