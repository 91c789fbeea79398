# Each error is [code, file:line:column, underlined text, part of the hint].
# `fields` is shorthand: its first line is line 4 of a.yaml, indented by six, in an entity `item`.
- name: expressions that YAML would misread are all reported at once
  fields: |
    paid: { type: boolean }
    a:
      type: boolean
      param_binding:
        assert: !paid
        bind: paid ? true : false
    b:
      type: string
      param_binding:
        assert: 'x' == value
    c: { type: strng }
  errors:
    - [yaml_needs_quotes, 'a.yaml:8:19', '!paid', double quotes]
    - [yaml_needs_quotes, 'a.yaml:9:17', 'paid ? true : false', in quotes]
    - [yaml_needs_quotes, 'a.yaml:13:19', "'x' == value", in quotes]
    - [invalid_value, 'a.yaml:14:18', strng, 'Did you mean `string`?']
- name: a negation followed by a space is not dropped
  fields: |
    a:
      type: boolean
      param_binding:
        assert: ! value
  errors: [[yaml_needs_quotes, 'a.yaml:7:19', '! value', double quotes]]
- name: a negation followed by operators
  fields: |
    a:
      type: boolean
      param_binding:
        assert: !value || !value
        bind: !has(old) && true
  errors:
    - [yaml_needs_quotes, 'a.yaml:7:19', '!value || !value', double quotes]
    - [yaml_needs_quotes, 'a.yaml:8:17', '!has(old) && true', double quotes]
- name: a hash inside an expression's string
  fields: |
    a:
      type: string
      param_binding:
        assert: value != 'no #1'
  errors: [[yaml_needs_quotes, 'a.yaml:7:19', "value != 'no", in quotes]]
- name: a comma inside a flow mapping
  fields: |
    a: { type: string, description: Red, green, or blue, optional: true }
  errors: [[yaml_needs_quotes, 'a.yaml:4:39', 'Red, green', in quotes]]
- name: no space after a colon
  fields: |
    a: { type:string }
  schema: refuses
  errors: [[unknown_key, 'a.yaml:4:12', 'type:string', space after the colon]]
- name: a tab as indentation
  files: { a.yaml: "roles:\n\tclerk:\n\t\tkind: human\n" }
  errors: [[yaml_tab, 'a.yaml:2:1', '', spaces]]
- name: a file that does not parse causes no errors in the others
  files:
    a.yaml: 'entities: { item: { fields: {}'
    b.yaml: 'roles: { clerk: { kind: humn, grants: { item.read: true } } }'
  errors:
    - [yaml_syntax, 'a.yaml:1:31', '', Close the bracket]
    - [invalid_value, 'b.yaml:1:25', humn, 'Did you mean `human`?']
- name: two documents
  files: { a.yaml: "roles: {}\n---\nentities: {}\n" }
  errors: [[yaml_syntax, 'a.yaml:2:1', '---', file of its own]]
- name: a repeated key
  fields: |
    a: { type: string, optional: true, optional: false }
  errors: [[duplicate, 'a.yaml:4:42', optional, Remove or rename]]
- name: an unknown alias
  fields: |
    a: &text { type: string }
    b: *txt
  errors: [[unknown_alias, 'a.yaml:5:10', '*txt', 'Did you mean `text`?']]
- name: a mistake under an anchor is reported once
  fields: |
    a: &text { type: string, max_lenght: 5 }
    b: *text
    c: { <<: *text, optional: true }
  schema: refuses
  errors: [[unknown_key, 'a.yaml:4:32', max_lenght, 'Did you mean `max_length`?']]
- name: yes is not a boolean
  fields: |
    a: { type: string, optional: yes }
  schema: refuses
  errors: [[wrong_type, 'a.yaml:4:36', 'yes', '`true` or `false`']]
- name: an escaped NUL
  fields: |
    a: { type: string, description: "a\0" }
  errors: [[invalid_character, 'a.yaml:4:39', '"a\0"', Remove]]
- name: nothing but comments
  files: { a.yaml: '# soon' }
  errors: [[empty_contract, 'a.yaml:1:1', '', Add]]
- name: spans inside every style of scalar
  fields: |
    total: { type: integer }
    a: { type: string, param_binding: { assert: 'value == ''é😀'' && totl > 1' } }
    b: { type: string, param_binding: { assert: "value == \"\u00e9\U0001F600\"\t&& totl > 1" } }
    c:
      type: string
      param_binding:
        assert: >- # folded
          value == 'a' &&

            totl > 1
    d:
      type: string
      param_binding:
        assert: value == 'a'
          && totl > 1
  errors:
    - [unknown_name, 'a.yaml:5:71', totl, 'Did you mean `total`?']
    - [unknown_name, 'a.yaml:6:86', totl, 'Did you mean `total`?']
    - [unknown_name, 'a.yaml:13:15', totl, 'Did you mean `total`?']
    - [unknown_name, 'a.yaml:18:16', totl, 'Did you mean `total`?']
- name: a quote that is never closed
  fields: |
    a:
      description: "Open
      type: string
  errors: [[yaml_syntax, 'a.yaml:5:22', '"Open', Close this quote]]
- name: a key that is out of line
  files: { a.yaml: "roles:\n  a:\n    kind: agent\n   grants: {}\n" }
  errors: [[yaml_syntax, 'a.yaml:4:4', g, same column]]
- name: no-break spaces as indentation
  files: { a.yaml: "roles:\n\_\_a: { kind: agent }\n" }
  errors: [[unknown_key, 'a.yaml:2:1', "\_\_a", no-break]]
- name: a Markdown fence
  files: { a.yaml: "```yaml\nroles: {}\n```\n" }
  errors: [[yaml_syntax, 'a.yaml:1:1', '```yaml', Markdown]]
