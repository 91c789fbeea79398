actions:
  modify_pending_order_items:
    description: >-
      Swap items of a pending order for other variants of the same products, and charge or refund the
      difference. After this the order cannot be changed or cancelled.
    input:
      &swap {
        order_id: order_id,
        item_ids: item_ids,
        new_item_ids: new_item_ids,
        payment_method_id: method_id,
      }
    let: &swap_values
      method: payment_method_id
      places: order_id.items.map(line, line.item_id).positions(item_ids)
      swaps: "zip({'old': places.map(place, order_id.items[place]), 'new': new_item_ids})"
      charge: sum(swaps.map(swap, swap.new.price - swap.old.price))
    checks:
      [
        is_pending,
        items_in_order,
        one_new_item_each,
        same_product,
        different_variant,
        available,
        gift_card_covers,
      ]
    effects:
      - update: order_id
        set:
          status: "'pending (item modified)'"
          items: >
            order_id.items.replaceAt(places, swaps.map(swap,
              swap.old.merge({'item_id': swap.new.id, 'price': swap.new.price, 'options': swap.new.options})))
          payment_history: >
            order_id.payment_history + [row(charge > 0 ? 'payment' : 'refund', abs(charge), method)]
      - { when: has(method.balance), update: method, set: { balance: method.balance - charge } }

  # These two record a request. No money moves until the back office has the goods.
  exchange_delivered_order_items:
    description: Ask to exchange items of a delivered order for other variants of the same products.
    input: *swap
    let: *swap_values
    checks:
      [
        is_delivered,
        items_in_order,
        one_new_item_each,
        same_product,
        different_variant,
        available,
        gift_card_covers,
      ]
    effects:
      - update: order_id
        set:
          status: "'exchange requested'"
          exchange_items: sort(item_ids)
          exchange_new_items: sort(new_item_ids)
          exchange_payment_method_id: method
          exchange_price_difference: charge

  return_delivered_order_items:
    description: Ask to return items of a delivered order. The refund goes to the payment method that is named.
    input: { order_id: order_id, item_ids: item_ids, payment_method_id: method_id }
    let:
      first_method: order_id.payment_history.filter(row, row.transaction_type == 'payment')[0].payment_method_id
    checks:
      - is_delivered
      - items_in_order
      - refund_method:
          assert: payment_method_id.source == 'gift_card' || payment_method_id == first_method
          message: The refund must go to {{ first_method.id }}, which paid for the order, or to a gift card.
    effects:
      - update: order_id
        set:
          status: "'return requested'"
          return_items: sort(item_ids)
          return_payment_method_id: payment_method_id
