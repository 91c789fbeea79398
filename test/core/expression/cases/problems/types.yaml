- source: '(amount + 1) * (count - 2)'
  as: boolean
  problems: [['not_boolean', '(amount + 1) * (count - 2)', '> 0']]
- source: 'name && items'
  problems: [['not_boolean', 'name', '=='], ['not_boolean', 'items', 'size']]
- source: "amount > '5'"
  problems: [['type_mismatch', "amount > '5'", 'without quotes']]
- source: 'due < now'
  problems: [['type_mismatch', 'due < now', 'date(now)']]
- source: "due == '2030-01-01'"
  problems: [['type_mismatch', "due == '2030-01-01'", "date('"]]
- source: 'now + 1'
  problems: [['type_mismatch', 'now + 1', 'duration(']]
- source: 'quote == quote.customer'
  problems: [['type_mismatch', 'quote == quote.customer', 'same type']]
- source: "'a' in name"
  problems: [['type_mismatch', "'a' in name", 'contains']]
- source: 'size(count)'
  problems: [['type_mismatch', 'size(count)', '(string) or (list)']]
- source: "[1, 'a']"
  problems: [['type_mismatch', "[1, 'a']", 'one type']]
- source: 'name[0]'
  problems: [['type_mismatch', 'name', 'list or a map']]
- source: 'count.all(i, i > 0)'
  problems: [['type_mismatch', 'count', 'list']]
- source: 'items[0.5]'
  problems: [['wrong_type', '0.5', 'floor']]
- source: 'count / 1'
  as: integer
  problems: [['wrong_type', 'count / 1', 'round']]
- source: 'quote.customer'
  as: quote
  problems: [['wrong_type', 'quote.customer', 'quote record']]
- source: "{'note': 'x'}"
  as: line
  problems: [['wrong_type', "{'note': 'x'}", 'price']]
- source: "{'a': 1, 'a': 2, b: 3}"
  problems: [['invalid_key', "'a'", 'Remove'], ['invalid_key', 'b', 'quotes']]
- source: '1u'
  problems: [['unsupported', '1u', 'plain']]
- source: '1e38 + 1e-19 + 1e-99999999999999999999'
  problems:
    [
      ['invalid_literal', '1e38', '38 digits'],
      ['invalid_literal', '1e-19', '18 after'],
      ['invalid_literal', '1e-99999999999999999999', '18 after'],
    ]
- source: "date('2030-02-30')"
  problems: [['invalid_literal', "'2030-02-30'", 'exists']]
- source: "timestamp('2030-01-01')"
  problems: [['invalid_literal', "'2030-01-01'", 'offset']]
- source: "duration('1 week')"
  problems: [['invalid_literal', "'1 week'", 'units']]
- source: "duration('0.5ns')"
  problems: [['invalid_literal', "'0.5ns'", 'units']]
- source: "due + duration('1h')"
  problems: [['invalid_literal', "duration('1h')", 'days']]
- source: 'int(1.5)'
  problems: [['invalid_literal', '1.5', 'floor']]
- source: 'round(amount, -1)'
  problems: [['invalid_literal', '-1', 'between 0 and 18']]
- source: 'name.matches(name)'
  problems: [['pattern_not_literal', 'name', 'in place']]
- source: "name.matches('(?=a)')"
  problems: [['invalid_pattern', "'(?=a)'", 'RE2']]
