# What holds of a swap of items, whether the order is pending or delivered.

checks:
  items_in_order:
    assert: ordered_ids.containsAll(item_ids)
    message: Each item must be a different line of the order.
  one_new_item_each:
    assert: size(new_item_ids) == size(item_ids)
    message: Give one new item for each item.
  same_product:
    assert: swaps.all(swap, swap.new.product_id == swap.old.product_id)
    message: Each new item must be a variant of the product that it replaces.
  different_variant:
    assert: swaps.all(swap, swap.new.id != swap.old.item_id)
    message: Each new item must differ from the one that it replaces.
  available:
    assert: new_item_ids.all(variant, variant.available)
    message: Each new item must be available.
  gift_card_covers:
    assert: '!has(method.balance) || method.balance >= difference'
    message: The gift card's balance does not cover the difference in price.
