- name: a misspelt named type
  files:
    a.yaml: |
      types: { money: currency }
      entities: { item: { fields: { a: mony } } }
  errors:
    - [invalid_value, 'a.yaml:2:34', 'mony', 'Did you mean `money`?']
- name: types in a cycle, whose uses stay quiet
  files:
    a.yaml: |
      types:
        a: { type: list, items: b }
        b: { type: object, fields: { next: a } }
      entities: { item: { fields: { x: a } } }
  errors:
    - [type_cycle, 'a.yaml:3:38', 'a', '`reference`']
- name: a type named like a built-in one
  files:
    a.yaml: |
      types: { date: string }
      entities: { item: { fields: { a: date } } }
  schema: refuses
  errors:
    - [reserved_name, 'a.yaml:1:10', 'date', 'another name']
- name: a use overrides only bounds
  files:
    a.yaml: |
      types: { money: { type: currency, min: 5 } }
      entities: { item: { fields: { a: { type: money, precision: 3 }, b: { type: money, max: 4 } } } }
  schema: refuses
  errors:
    - [misplaced_key, 'a.yaml:2:60', '3', '`min`, `max`']
    - [empty_range, 'a.yaml:2:88', '4', 'lower `min`']
- name: a named type cannot be sensitive
  files:
    a.yaml: |
      types: { pin: { type: string, sensitive: true } }
      entities: { item: { fields: { a: pin } } }
  schema: refuses
  errors:
    - [misplaced_key, 'a.yaml:1:42', 'true', "an entity's field, an action's input or an operation's output"]
- name: containers without contents
  fields: |
    a: list
    b: { type: object, fields: {} }
  errors:
    - [missing_key, 'a.yaml:4:7', 'a', '`items: string`']
    - [missing_key, 'a.yaml:5:7', 'b', '`fields:']
- name: rules inside a nested value
  fields: |
    a: { type: list, items: { type: string, optional: true } }
    b: { type: object, fields: { c: { type: string, param_binding: { bind: actor.id } } } }
  schema: refuses
  errors:
    - [misplaced_key, 'a.yaml:4:57', 'true', 'a member of an object']
    - [misplaced_key, 'a.yaml:5:70', '{ bind: actor.id }', "an entity's field"]
- name: a list that is too long
  fields: |
    a: { type: list, items: string, max_length: 10001 }
  schema: refuses
  errors:
    - [invalid_number, 'a.yaml:4:51', '10001', '10000']
- name: a nested reference to nothing
  fields: |
    a: { type: map, items: { type: reference, entity: itme } }
  errors:
    - [unknown_entity, 'a.yaml:4:57', 'itme', '`item`']
- name: faulty currency codes
  fields: |
    a: { type: currency, currency: usd }
    b: { type: currency, currency: $ }
    c: { type: decimal, currency: USD }
  schema: refuses
  errors:
    - [invalid_value, 'a.yaml:4:38', 'usd', 'Did you mean `USD`?']
    - [invalid_value, 'a.yaml:5:38', '$', 'three capital']
    - [misplaced_key, 'a.yaml:6:37', 'USD', '`precision`']
- name: a draw in another currency
  fields: |
    cap: { type: currency, currency: USD }
    parent: { type: reference, entity: item }
    paid: { type: currency, currency: EUR, param_binding: { draws_down: parent.cap } }
  errors:
    - [currency_mismatch, 'a.yaml:6:82', 'cap', 'in EUR']
- name: a limit over two currencies
  files:
    a.yaml: |
      entities: { item: { fields: { a: { type: currency, currency: USD }, b: currency } } }
      actions: { pay: { input: { c: { type: currency, currency: EUR } } } }
      limits: { all: { sum: [item.a, item.b, pay.c], max: 1, window: 1h } }
  errors:
    - [currency_mismatch, 'a.yaml:3:40', 'pay.c', 'of its own']
- name: a field named records
  fields: |
    records: string
  schema: refuses
  errors:
    - [reserved_name, 'a.yaml:4:7', 'records', 'another name']
- name: read conditions on nested values
  files:
    a.yaml: |
      entities:
        item: { fields: { tags: { type: list, items: string }, at: { type: object, fields: { id: string } } } }
      roles:
        a: { kind: human, grants: { item.read: actor.id in record.tags } }
        b: { kind: human, grants: { item.read: record.at.id == actor.id } }
        c: { kind: human, grants: { item.read: record.tags == actor.roles } }
  errors:
    - [unsupported_read_condition, 'a.yaml:4:42', 'actor.id in record.tags', '`bind`']
    - [unsupported_read_condition, 'a.yaml:5:42', 'record.at.id == actor.id', '`bind`']
    - [unsupported_read_condition, 'a.yaml:6:42', 'record.tags == actor.roles', '`bind`']
- name: transitions on the wrong field
  fields: |
    a: { type: string, transitions: { moves: [] } }
    b: { type: enum, values: [x], optional: true, transitions: { moves: [] } }
  errors:
    - [invalid_transitions, 'a.yaml:4:39', '{ moves: [] }', 'required field']
    - [invalid_transitions, 'a.yaml:5:66', '{ moves: [] }', 'required field']
- name: faulty moves
  fields: |
    a:
      type: enum
      values: [open, closed]
      transitions:
        initial: opne
        moves:
          - { from: open }
          - { from: open, to: closed, roles: clerk, expires: 1h }
          - { from: closed, to: open, when: a }
  schema: refuses
  errors:
    - [invalid_value, 'a.yaml:8:20', 'opne', 'Did you mean `open`?']
    - [missing_key, 'a.yaml:10:15', '{ from: open }', '`to: open`']
    - [unknown_role, 'a.yaml:11:48', 'clerk', 'nothing to choose']
    - [misplaced_key, 'a.yaml:11:64', '1h', '`approvers`']
    - [not_boolean, 'a.yaml:12:47', 'a', 'Compare']
- name: a move without its dash
  fields: |
    a: { type: enum, values: [x, y], transitions: { moves: { from: x, to: y } } }
  schema: refuses
  errors:
    - [wrong_type, 'a.yaml:4:62', '{ from: x, to: y }', 'dash']
