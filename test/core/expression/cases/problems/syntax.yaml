- source: 'amount = 1'
  problems: [['syntax', '=', '`==`']]
- source: 'amount === 1 || amount <> 2'
  problems: [['syntax', '===', '`==`'], ['syntax', '<>', '`!=`']]
- source: "name == 'a and b' and urgent OR not urgent"
  problems: [['syntax', 'and', '`&&`'], ['syntax', 'OR', '`||`'], ['syntax', 'not', '`!`']]
- source: 'name == “this or that”'
  problems: [['syntax', '“this or that”', 'straight']]
- source: "amount\u00a0> 1"
  problems: [['syntax', "\u00a0", 'invisible']]
- source: 'amount <= 1,000'
  problems: [['syntax', ',', '1000.50']]
- source: '(amount > 1'
  problems: [['syntax', '1', 'not closed']]
- source: "name == 'a"
  problems: [['syntax', "'a", 'quote']]
- source: "name.matches('\\d')"
  problems: [['syntax', "\\d", 'raw string']]
- source: 'items.all(1, true)'
  problems: [['syntax', '1', 'items.all(item']]
- source: 'if urgent'
  problems: [['syntax', 'if', '? a : b']]
- source: ''
  problems: [['syntax', '', 'amount <= 100']]
