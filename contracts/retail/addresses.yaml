actions:
  modify_user_address:
    description: Change the customer's own address. Orders that are already placed keep theirs.
    input:
      user_id: { type: reference, entity: customer }
      <<: &address { address1: text, address2: text, city: text, state: text, zip: text, country: text }
    effects:
      - update: user_id
        set: &set_address
          address: >
            {'address1': address1, 'address2': address2, 'city': city, 'state': state, 'zip': zip, 'country': country}

  modify_pending_order_address:
    description: Change where a pending order is sent.
    input: { order_id: order_id, <<: *address }
    checks: [is_pending]
    effects: [{ update: order_id, set: *set_address }]
