# `grants` is shorthand: its first line is line 5 of a.yaml, indented by six, in an agent role.
# The entity `item` has the string fields `owner` and `title`.
- name: a role without a kind
  files: { a.yaml: 'roles: { clerk: { grants: { audit.read: true } } }' }
  schema: refuses
  errors: [[missing_key, 'a.yaml:1:10', clerk, 'kind: agent']]
- name: misspelt grants
  grants: |
    itm.read: true
    item.raed: true
    item.all: true
    audit.raed: true
  schema: refuses
  errors:
    - [unknown_entity, 'a.yaml:5:7', itm, 'Did you mean `item`?']
    - [unknown_grant, 'a.yaml:6:7', item.raed, 'Did you mean `item.read`?']
    - [unknown_grant, 'a.yaml:7:7', item.all, '`create`, `read`']
    - [unknown_grant, 'a.yaml:8:7', audit.raed, 'Did you mean `audit.read`?']
- name: a false grant
  grants: 'item.delete: false'
  schema: refuses
  errors: [[invalid_grant, 'a.yaml:5:20', 'false', Remove the grant]]
- name: blank grants do not mean true
  grants: |
    item.read:
    item.create: {}
    item.delete: { when: }
  schema: refuses
  errors:
    - [wrong_type, 'a.yaml:5:7', item.read, Write `true`]
    - [missing_key, 'a.yaml:6:7', item.create, 'when: true']
    - [wrong_type, 'a.yaml:7:22', when, one expression]
- name: an agent's update without fields
  grants: 'item.update: record.owner == actor.id'
  schema: refuses
  errors: [[missing_fields, 'a.yaml:5:7', item.update, 'fields:']]
- name: an unknown field in a grant
  grants: 'item.update: { fields: [titel] }'
  errors: [[unknown_field, 'a.yaml:5:31', titel, 'Did you mean `title`?']]
- name: fields on a read
  grants: 'item.read: { fields: [title] }'
  schema: refuses
  errors: [[misplaced_key, 'a.yaml:5:28', '[title]', Remove it]]
- name: a built-in grant for an agent
  grants: 'audit.read: true'
  schema: refuses
  errors: [[grant_not_for_agents, 'a.yaml:5:7', audit.read, '`human` or `service`']]
- name: a condition on a built-in grant
  files: { a.yaml: 'roles: { clerk: { kind: human, grants: { audit.read: now > now } } }' }
  schema: refuses
  errors: [[invalid_grant, 'a.yaml:1:54', now > now, Write `true`]]
- name: a misspelt member in a condition
  grants: 'item.read: record.owner == actor.username'
  errors: [[unknown_member, 'a.yaml:5:40', username, 'Did you mean `user_name`?']]
- name: a read condition that SQL cannot serve
  grants: 'item.read: size(record.owner) > 1'
  errors: [[unsupported_read_condition, 'a.yaml:5:18', size(record.owner) > 1, record]]
