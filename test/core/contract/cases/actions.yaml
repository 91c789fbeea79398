- name: an action named like an entity
  files:
    a.yaml: |
      entities: { order: { fields: {} } }
      actions: { order: {} }
  errors:
    - [reserved_name, 'a.yaml:2:12', 'order', 'another name']
- name: reserved inputs, of which id is none
  files:
    a.yaml: |
      actions: { act: { input: { id: string, approved: boolean, input: string, records: string } } }
  schema: refuses
  errors:
    - [reserved_name, 'a.yaml:1:40', 'approved', 'another name']
    - [reserved_name, 'a.yaml:1:59', 'input', 'another name']
    - [reserved_name, 'a.yaml:1:74', 'records', 'another name']
- name: keys for stored fields on an input
  files:
    a.yaml: |
      actions:
        act:
          input:
            a: { type: string, agent_writable: Why, param_binding: { immutable_after_set: true } }
  schema: refuses
  errors:
    - [misplaced_key, 'a.yaml:4:42', 'Why', "an entity's field"]
    - [misplaced_key, 'a.yaml:4:85', 'true', 'an effect writes']
- name: faulty grants of an action
  files:
    a.yaml: |
      actions: { refund: { input: { n: integer } } }
      roles:
        a: { kind: agent, grants: { refnud: true, refund.create: true } }
        b: { kind: agent, grants: { refund: { fields: [n] } } }
        c: { kind: agent, grants: { refund: n > 1 } }
  schema: refuses
  errors:
    - [unknown_grant, 'a.yaml:3:31', 'refnud', 'Did you mean `refund`?']
    - [unknown_grant, 'a.yaml:3:45', 'refund.create', 'Did you mean `refund`?']
    - [misplaced_key, 'a.yaml:4:49', '[n]', 'Remove it']
    - [unknown_name, 'a.yaml:5:39', 'n', '`actor`']
- name: lets in any order, and a loop variable named like one
  action: |
    let:
      a: b + 1
      b: size([1].map(a, a + c))
      c: 2
    checks: { typed: { assert: a } }
  errors: [[not_boolean, 'a.yaml:8:32', a, '`… > 0`']]
- name: lets in a cycle, whose readers stay quiet
  action: |
    let:
      a: b + 1
      b: a + 1
      c: a
  errors:
    - [let_cycle, 'a.yaml:6:10', 'a + 1', 'from the inputs']
- name: names that clash
  action: |
    let: { memo: 1, rows: '[1]' }
    effects:
      - { create: order, named: rows, set: { status: open } }
      - { delete: order, for_each: rows, as: order }
  errors:
    - [duplicate, 'a.yaml:4:12', 'memo', 'one set of names']
    - [duplicate, 'a.yaml:6:33', 'rows', 'one set of names']
    - [duplicate, 'a.yaml:7:46', 'order', 'one set of names']
- name: a loop whose default name is taken
  action: |
    let: { item: '[1]' }
    effects: [{ delete: order, for_each: item }]
  errors:
    - [duplicate, 'a.yaml:5:42', 'item', '`as: row`']
- name: a check with on, and one that reads approved
  action: |
    checks:
      a: { assert: true, on: create }
      b: { assert: approved }
  schema: refuses
  errors:
    - [misplaced_key, 'a.yaml:5:30', 'create', 'Remove it']
    - [unknown_name, 'a.yaml:6:20', 'approved', 'Use one of']
- name: effects without dashes
  action: |
    effects: { delete: order }
  schema: refuses
  errors:
    - [wrong_type, 'a.yaml:4:14', '{ delete: order }', 'dash']
- name: no operation, and two
  action: |
    effects:
      - { when: true }
      - { update: order, delete: order }
  schema: refuses
  errors:
    - [missing_key, 'a.yaml:5:9', '{ when: true }', '`create: <entity>`']
    - [invalid_effect, 'a.yaml:6:9', '{ update: order, delete: order }', 'its own dash']
- name: keys of another operation
  action: |
    effects:
      - { delete: order, set: { note: memo } }
      - { update: order, id: memo, unset: note }
      - { delete: order, as: row }
      - { create: order, for_each: '[1]', named: one, set: { status: open } }
  schema: refuses
  errors:
    - [misplaced_key, 'a.yaml:5:31', '{ note: memo }', '`create` and `update`']
    - [misplaced_key, 'a.yaml:6:30', 'memo', '`create`']
    - [misplaced_key, 'a.yaml:7:30', 'row', '`named`']
    - [misplaced_key, 'a.yaml:8:50', 'one', '`id`']
- name: targets that are no record
  files:
    a.yaml: |
      entities: { order: { fields: {} } }
      actions:
        act:
          effects:
            - delete: order
            - delete: actor.id
            - create: ordr
            - { create: order, id: 7 }
            - { create: order, for_each: actor.id }
  errors:
    - [wrong_type, 'a.yaml:5:17', 'order', '`records.order[<id>]`']
    - [wrong_type, 'a.yaml:6:17', 'actor.id', '`reference`']
    - [unknown_entity, 'a.yaml:7:17', 'ordr', 'Did you mean `order`?']
    - [wrong_type, 'a.yaml:8:30', '7', 'key(']
    - [wrong_type, 'a.yaml:9:36', 'actor.id', 'Remove `for_each`']
- name: faulty assignments
  action: |
    effects:
      - { update: order, set: { owner: actor.id, stauts: open } }
      - { update: order, set: { note: null, status: clsoed } }
      - { update: order, set: { note: memo }, unset: [note, status] }
      - update: order
      - { create: order, set: { note: memo } }
  errors:
    - [sets_bound_field, 'a.yaml:5:33', 'owner', '`order.owner`']
    - [unknown_field, 'a.yaml:5:50', 'stauts', 'Did you mean `status`?']
    - [wrong_type, 'a.yaml:6:39', 'null', '`unset`']
    - [unknown_name, 'a.yaml:6:53', 'clsoed', '`closed`']
    - [invalid_unset, 'a.yaml:7:55', 'note', 'Remove one']
    - [invalid_unset, 'a.yaml:7:61', 'status', '`optional`']
    - [missing_key, 'a.yaml:8:17', 'order', '`set:']
    - [missing_fields, 'a.yaml:9:19', 'order', '`status`']
- name: an optional input for a required field needs a guard on create
  files:
    a.yaml: |
      entities: { note: { fields: { text: string } } }
      actions:
        act:
          input: { memo: { type: string, optional: true } }
          effects:
            - { create: note, when: has(memo), set: { text: memo } }
            - { create: note, set: { text: memo } }
  errors:
    - [unguarded_optional, 'a.yaml:7:38', 'memo', 'has(memo)']
- name: a record that may not have been created needs a guard
  action: |
    effects:
      - { create: order, when: has(memo), named: copy, set: { status: open } }
      - { delete: copy, when: has(copy) }
      - { delete: copy }
  errors:
    - [unguarded_optional, 'a.yaml:7:19', 'copy', 'has(copy)']
- name: an id joined with a plus, here or in a let
  action: |
    let: { joined: actor.id + order.id }
    effects:
      - { create: order, id: actor.id + order.id, set: { status: open } }
      - { create: order, id: joined, set: { status: open } }
  errors:
    - [forgeable_key, 'a.yaml:6:30', 'actor.id + order.id', 'key(']
    - [forgeable_key, 'a.yaml:7:30', 'joined', 'key(']
- name: lookups that could never find anything
  files:
    a.yaml: |
      roles:
        bot: { kind: agent, grants: { act: true } }
        backend: { kind: service, grants: { act: true } }
      entities:
        payee: { fields: {} }
        rate: { fields: {} }
        account: { fields: {} }
        entry: { fields: { code: string }, checks: { known: { assert: code in records.rate } } }
      actions:
        act:
          input: { iban: string }
          let: { payee: 'records.payee[iban]', own: 'records.account[actor.id]' }
          effects: [{ create: entry, set: { code: iban } }]
  errors:
    - [lookup_without_read_grant, 'a.yaml:8:65', 'code in records.rate', '`rate.read`']
    - [lookup_without_read_grant, 'a.yaml:12:20', 'records.payee[iban]', '`payee.read`']
- name: faulty sources of a limit
  files:
    a.yaml: |
      actions: { refund: { input: { memo: string } } }
      limits:
        a: { count: [refnud, refund.create], max: 1, window: 1h }
        b: { sum: [refund.memo, refund.mmeo], max: 1, window: 1h }
  errors:
    - [invalid_limit, 'a.yaml:3:16', 'refnud', 'Did you mean `refund`?']
    - [invalid_limit, 'a.yaml:3:24', 'refund.create', 'Write `refund`']
    - [invalid_limit, 'a.yaml:4:21', 'memo', 'number field']
    - [unknown_field, 'a.yaml:4:34', 'mmeo', '`memo`']
- name: a limit keyed by an action's input, and one named like its check
  files:
    a.yaml: |
      actions:
        pay:
          input: { to: string, amount: currency, me: { type: string, param_binding: { bind: actor.id } } }
          checks: { small: { assert: amount < 9 } }
      limits:
        small: { sum: pay.amount, per: input.me, max: 1, window: 1h }
        backed: { sum: pay.amount, per: to, max: 1, window: 1h }
        alone: { count: pay, per: input.to, max: 1, window: 1h }
  errors:
    - [duplicate, 'a.yaml:6:3', 'small', 'Rename']
    - [limit_key_from_input, 'a.yaml:8:3', 'alone', 'count: [pay]']
- name: a key bound from the creator, on records that an effect changes for others
  files:
    a.yaml: |
      roles: { bot: { kind: agent, grants: { bump: true } } }
      entities: { tab: { fields: { owner: { type: string, param_binding: { bind: actor.id } }, n: integer } } }
      actions: { bump: { input: { tab: { type: reference, entity: tab } }, effects: [{ update: tab, set: { n: 1 } }] } }
      limits: { bumps: { count: tab.update, per: owner, max: 1, window: 1h } }
  errors:
    - [limit_key_from_input, 'a.yaml:4:11', 'bumps', 'actor alone']
