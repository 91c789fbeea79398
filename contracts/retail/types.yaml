# Each `max` and `max_length` here and in records.yaml bounds what an agent can move. See `countersign exposure`.

types:
  money: { type: currency, currency: USD, min: 0, max: 20000 }
  price: { type: money, max: 5000 }
  text: { type: string, max_length: 200 }
  texts: { type: list, items: text }
  options: { type: map, items: text, description: 'What sets a variant apart, such as its colour and size.' }
  order_id: { type: reference, entity: order }
  method_id: { type: reference, entity: payment_method }
  cancel_reason: { type: enum, values: [no longer needed, ordered by mistake] }
  address:
    type: object
    fields: { address1: text, address2: text, city: text, state: text, zip: text, country: text }
  # A copy of the variant as it was sold, which outlives changes to the catalogue.
  line:
    { type: object, fields: { item_id: text, product_id: text, name: text, price: price, options: options } }
  transaction:
    type: object
    fields:
      {
        transaction_type: { type: enum, values: [payment, refund] },
        amount: money,
        payment_method_id: method_id,
      }
  item_ids:
    type: texts
    min_length: 1
    description: The item_id of each line of the order that is meant. Repeat an id to mean several lines.
  new_item_ids:
    type: list
    items: { type: reference, entity: variant }
    min_length: 1
    description: The variant that replaces each item, in the same order.
