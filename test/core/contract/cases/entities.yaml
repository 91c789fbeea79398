- name: a misspelt key is read as meant
  files:
    a.yaml: |
      entites:
        item: { feilds: { a: { tpye: string } } }
      roles:
        clerk: { kind: human, grants: { item.read: record.a == actor.id } }
  schema: refuses
  errors:
    - [unknown_key, 'a.yaml:1:1', entites, 'Did you mean `entities`?']
    - [unknown_key, 'a.yaml:2:11', feilds, 'Did you mean `fields`?']
    - [unknown_key, 'a.yaml:2:26', tpye, 'Did you mean `type`?']
- name: rules that read a faulty field stay quiet
  fields: |
    a: { type: curency }
    b: { type: integer, param_binding: { assert: value < a && (!has(old) || old.a > 1) } }
  errors: [[invalid_value, 'a.yaml:4:18', curency, 'Did you mean `currency`?']]
- name: a name in camel case
  fields: 'dueDate: { type: date }'
  schema: refuses
  errors: [[invalid_name, 'a.yaml:4:7', dueDate, 'Did you mean `due_date`?']]
- name: reserved field names
  fields: |
    id: { type: string }
    in: { type: string }
  schema: refuses
  errors:
    - [reserved_name, 'a.yaml:4:7', id, another name]
    - [reserved_name, 'a.yaml:5:7', in, another name]
- name: an entity named like a built-in grant
  files: { a.yaml: 'entities: { audit: { fields: {} } }' }
  schema: refuses
  errors: [[reserved_name, 'a.yaml:1:13', audit, another name]]
- name: missing keys
  fields: |
    a: { optional: true }
    b: { type: enum }
    c: { type: reference }
  schema: refuses
  errors:
    - [missing_key, 'a.yaml:4:7', a, 'type: string']
    - [missing_key, 'a.yaml:5:7', b, 'values:']
    - [missing_key, 'a.yaml:6:7', c, 'entity:']
- name: an option of another type
  fields: 'a: { type: string, max: 5 }'
  schema: refuses
  errors: [[misplaced_key, 'a.yaml:4:31', '5', max_length]]
- name: numbers that are not plain or are out of range
  fields: |
    a: { type: decimal, min: 1e3, max: .inf, precision: 19 }
    b: { type: string, max_length: 100001 }
  schema: refuses
  errors:
    - [invalid_number, 'a.yaml:4:32', '1e3', plain digits]
    - [invalid_number, 'a.yaml:4:42', '.inf', plain digits]
    - [invalid_number, 'a.yaml:4:59', '19', 0 to 18]
    - [invalid_number, 'a.yaml:5:38', '100001', 0 to 100000]
- name: a thousands separator inside a flow mapping
  fields: 'a: { type: currency, max: 1,000 }'
  errors: [[invalid_number, 'a.yaml:4:33', '1,000', plain digits]]
- name: a range that a double could not tell is empty
  fields: 'a: { type: integer, min: 9007199254740993, max: 9007199254740992 }'
  errors: [[empty_range, 'a.yaml:4:32', '9007199254740993', raise `max`]]
- name: a pattern with lookahead
  fields: "a: { type: string, pattern: '(?=a)' }"
  errors: [[invalid_pattern, 'a.yaml:4:35', "'(?=a)'", RE2]]
- name: a repeated enum value
  fields: 'a: { type: enum, values: [x, x] }'
  schema: refuses
  errors: [[duplicate, 'a.yaml:4:36', x, Remove]]
- name: a reference to nothing
  fields: 'a: { type: reference, entity: items, param_binding: { assert: value.b > 1 } }'
  errors: [[unknown_entity, 'a.yaml:4:37', items, 'Did you mean `item`?']]
- name: blank rules
  fields: |
    a: { type: string, param_binding: }
    b: { type: string, param_binding: { assert: } }
  schema: refuses
  errors:
    - [wrong_type, 'a.yaml:4:26', param_binding, bind]
    - [wrong_type, 'a.yaml:5:43', assert, one expression]
- name: fixed text whose quotes YAML took
  fields: 'a: { type: string, param_binding: { bind: "EUR" } }'
  errors: [[unknown_name, 'a.yaml:4:50', EUR, '"''EUR''"']]
- name: binds that read themselves or each other
  fields: |
    a: { type: integer, param_binding: { bind: b } }
    b: { type: integer, param_binding: { bind: a } }
    c: { type: integer, param_binding: { bind: c + 1 } }
  errors:
    - [bind_cycle, 'a.yaml:4:50', b, old.a]
    - [bind_cycle, 'a.yaml:6:50', c + 1, old.c]
- name: draws_down that could not hold
  fields: |
    up: { type: reference, entity: item }
    maybe: { type: reference, entity: item, optional: true }
    cap: { type: integer }
    soft: { type: integer, optional: true }
    a: { type: string, param_binding: { draws_down: up.cap } }
    b: { type: integer, param_binding: { draws_down: maybe.cap } }
    c: { type: integer, param_binding: { draws_down: up.soft } }
    d: { type: integer, param_binding: { draws_down: up.a } }
    e: { type: integer, param_binding: { draws_down: cap.cap } }
    f: { type: integer, param_binding: { draws_down: up.caps } }
    g: { type: integer, param_binding: { draws_down: cap } }
  errors:
    - [invalid_draws_down, 'a.yaml:8:55', up.cap, number field]
    - [invalid_draws_down, 'a.yaml:9:56', maybe, Remove `optional`]
    - [invalid_draws_down, 'a.yaml:10:59', soft, Remove `optional`]
    - [invalid_draws_down, 'a.yaml:11:59', a, number field]
    - [invalid_draws_down, 'a.yaml:12:56', cap, '`reference`']
    - [unknown_field, 'a.yaml:13:59', caps, 'Did you mean `cap`?']
    - [invalid_draws_down, 'a.yaml:14:56', cap, quote.cap]
- name: faulty checks
  files:
    a.yaml: |
      entities:
        item:
          fields: {}
          checks:
            a: { message: Never. }
            b: { assert: true, effect: warn }
            c: now > now
  schema: refuses
  errors:
    - [missing_key, 'a.yaml:5:7', a, 'assert:']
    - [invalid_value, 'a.yaml:6:34', warn, '`deny`']
    - [wrong_type, 'a.yaml:7:10', now > now, 'assert:']
- name: faulty claims
  files:
    a.yaml: |
      actor:
        claims:
          roles: { type: string }
          born: { type: date }
      roles: { clerk: { kind: human } }
  schema: refuses
  errors:
    - [reserved_name, 'a.yaml:3:5', roles, another name]
    - [invalid_value, 'a.yaml:4:19', date, '`string`']
