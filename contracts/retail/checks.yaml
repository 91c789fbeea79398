# Each action lists those that it needs, and defines the names that they read.

checks:
  is_pending:
    assert: order_id.status == 'pending'
    message: The order is {{ order_id.status }}. Only a pending order can be changed or cancelled.
  is_delivered:
    assert: order_id.status == 'delivered'
    message: The order is {{ order_id.status }}. Only a delivered order can have a return or an exchange.
  items_in_order:
    assert: order_id.items.map(line, line.item_id).containsAll(item_ids)
    message: Each item must be a different line of the order.
  one_new_item_each:
    { assert: size(new_item_ids) == size(item_ids), message: Give one new item for each item. }
  same_product:
    assert: swaps.all(swap, swap.new.product_id == swap.old.product_id)
    message: Each new item must be a variant of the product that it replaces.
  different_variant:
    assert: swaps.all(swap, swap.new.id != swap.old.item_id)
    message: Each new item must differ from the one that it replaces.
  available: { assert: 'new_item_ids.all(item, item.available)', message: Each new item must be available. }
  gift_card_covers:
    assert: '!has(method.balance) || method.balance >= charge'
    message: The gift card holds {{ method.balance }}, and {{ charge }} would be charged to it.
