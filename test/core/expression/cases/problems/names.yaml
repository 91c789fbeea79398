- source: 'amuont > 1 && quote.cpa > 1'
  problems: [['unknown_name', 'amuont', '`amount`'], ['unknown_member', 'cpa', '`cap`']]
- source: '-(nothing.a.b + 1) > 2'
  problems: [['unknown_name', 'nothing', "`'nothing'`"]]
- source: 'cap > 1'
  problems: [['unknown_name', 'cap', '`quote.cap`']]
- source: 'urgent == True'
  problems: [['unknown_name', 'True', '`true`']]
- source: 'constructor'
  problems: [['unknown_name', 'constructor', 'Use one of']]
- source: 'actor.toString'
  problems: [['unknown_member', 'toString', '`user_name`']]
- source: "name.startswith('a')"
  problems: [['unknown_function', 'startswith', '`startsWith`']]
- source: 'len(name) > 1'
  problems: [['unknown_function', 'len', '`size`']]
- source: 'now() > now'
  problems: [['unknown_function', 'now', 'without brackets']]
- source: 'items.any(i, i > 0)'
  problems: [['unknown_function', 'any', '`exists`']]
- source: 'itmes.all(i, i > cuont)'
  problems: [['unknown_name', 'itmes', '`items`'], ['unknown_name', 'cuont', '`count`']]
- source: 'items.all(i)'
  problems: [['invalid_loop', 'items.all(i)', 'items.all(item']]
- source: "status == 'opne'"
  problems: [['unknown_enum_value', "'opne'", 'Did you mean `open`']]
- source: "'Closed' != status"
  problems: [['unknown_enum_value', "'Closed'", '`closed`']]
- source: "status in ['open', 'close', 'x']"
  problems: [['unknown_enum_value', "'close'", '`closed`'], ['unknown_enum_value', "'x'", 'Use one of']]
- source: "'shut' in [status]"
  problems: [['unknown_enum_value', "'shut'", '`closed`']]
- source: "urgent ? 'open' : 'closd'"
  as: status
  problems: [['unknown_enum_value', "'closd'", '`closed`']]
