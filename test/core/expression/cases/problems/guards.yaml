- source: "memo == 'a' || memo == 'b'"
  problems: [['unguarded_optional', 'memo', '`has(memo) && …`']]
- source: "quote.note == ''"
  problems: [['unguarded_optional', 'quote.note', 'has(quote.note)']]
- source: 'has(old.memo)'
  problems: [['unguarded_optional', 'old', 'has(old)']]
- source: "has(memo) || memo == ''"
  problems: [['unguarded_optional', 'memo', 'has(memo)']]
- source: "memo == '' && has(memo)"
  problems: [['unguarded_optional', 'memo', 'has(memo)']]
- source: "(has(memo) || urgent) && memo == ''"
  problems: [['unguarded_optional', 'memo', 'has(memo)']]
- source: "has(memo) ? '' : memo"
  problems: [['unguarded_optional', 'memo', 'has(memo)']]
- source: "has(lines[0].note) && lines[1].note == ''"
  problems: [['unguarded_optional', 'lines[1].note', 'has(lines[1].note)']]
- source: "lines.all(l, has(l.note) && lines.all(l, l.note == ''))"
  problems: [['unguarded_optional', 'l.note', 'has(l.note)']]
- source: "has(memo) && urgnet && memo == ''"
  problems: [['unknown_name', 'urgnet', '`urgent`']]
- source: 'has(1)'
  problems: [['invalid_guard', '1', 'has(memo)']]
- source: 'has(memo, old)'
  problems: [['invalid_guard', 'has(memo, old)', 'has(memo)']]
- source: 'urgent ? name : null'
  problems: [['unsupported', 'null', '!= null']]
