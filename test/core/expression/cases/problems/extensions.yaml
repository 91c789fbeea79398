- source: "old.?memo == 'a'"
  problems: [['type_mismatch', "'a'", 'optional.of']]
- source: 'size(old.?memo)'
  problems: [['unguarded_optional', 'old.?memo', 'orValue']]
- source: "old?.memo.orValue('')"
  problems: [['syntax', '?.', 'old.?memo']]
- source: "prices['tea'].orValue(0)"
  problems: [['type_mismatch', "prices['tea']", 'map[?key]']]
- source: "rows[?0].kind.orValue('refnd')"
  problems: [['unknown_enum_value', "'refnd'", 'refund']]
- source: "now.getHours('Europe/Berlim') + now.getHours('CST')"
  problems: [['unknown_zone', "'Europe/Berlim'", 'IANA'], ['unknown_zone', "'CST'", 'IANA']]
- source: 'math.gratest(1, 2)'
  problems: [['unknown_function', 'gratest', 'math.greatest']]
- source: 'math.least(usd, eur)'
  problems: [['type_mismatch', 'math.least(usd, eur)', 'currencies']]
- source: 'items.all(x, x, true)'
  problems: [['invalid_loop', 'items.all(x, x, true)', 'items.all(item']]
- source: "'%s and %s'.format([name])"
  problems: [['invalid_format', "'%s and %s'.format([name])", 'format']]
- source: "records.quote[[actor.user_name, name].join(':')]"
  problems: [['forgeable_key', "[actor.user_name, name].join(':')", 'key(']]
- source: "records.quote['%s:%s'.format([actor.user_name, name])]"
  problems: [['forgeable_key', "'%s:%s'.format([actor.user_name, name])", 'key(']]
- source: "records.quote['a:X'.replace('X', name)]"
  problems: [['forgeable_key', "'a:X'.replace('X', name)", 'key(']]
- source: "records.quote[joined.split('/')[0].substring(1)]"
  problems: [['forgeable_key', "joined.split('/')[0].substring(1)", 'key(']]
- source: 'lists.range(9000).all(a, lists.range(9000).all(b, a != b))'
  problems: [['too_costly', 'lists.range(9000).all(a, lists.range(9000).all(b, a != b))', 'loops']]
