- name: a tool that is not generated
  files:
    a.yaml: |
      entities: { item: { fields: { a: string } } }
      tools: { item_lists: { hidden: true } }
  errors:
    - [unknown_tool, 'a.yaml:2:10', 'item_lists', 'Did you mean `item_list`?']
- name: a tool renamed like another
  files:
    a.yaml: |
      entities: { item: { fields: { a: string } } }
      tools: { item_list: { name: item_get } }
  errors:
    - [reserved_name, 'a.yaml:2:29', 'item_get', 'another name']
- name: a tool's name that model APIs refuse
  files:
    a.yaml: |
      entities: { item: { fields: { a: string } } }
      tools: { item_list: { name: item.all } }
  schema: refuses
  errors:
    - [invalid_name, 'a.yaml:2:29', 'item.all', 'Start with a letter']
- name: the status tool stays
  files:
    a.yaml: |
      entities: { item: { fields: { a: string } } }
      tools: { proposal_status: { hidden: true } }
  errors:
    - [misplaced_key, 'a.yaml:2:10', 'proposal_status', '`description`']
