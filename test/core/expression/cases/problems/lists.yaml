- source: 'sum(lines)'
  problems: [[type_mismatch, 'sum(lines)', 'list of numbers']]
- source: 'sort(lines)'
  problems: [[type_mismatch, 'sort(lines)', 'list of numbers']]
- source: 'zip(items, lines)'
  problems: [[type_mismatch, 'zip(items, lines)', 'Name the lists']]
- source: "items.positions(['a'])"
  problems: [[type_mismatch, "items.positions(['a'])", 'same type']]
- source: "lines[0].merge({'prise': 1})"
  problems: [[unknown_member, "{'prise': 1}", '`price`']]
- source: "rows[0].merge({'kind': 'refnd'})"
  problems: [[unknown_enum_value, "'refnd'", '`refund`']]
- source: "rows + items.map(i, {'quote': quote, 'kind': 'refnd'})"
  as: rows
  problems: [[unknown_enum_value, "'refnd'", '`refund`']]
- source: "[{'quote': quote}]"
  as: rows
  problems: [[wrong_type, "[{'quote': quote}]", "'kind'"]]
- source: "{'price': 1, 'nite': ''}"
  as: line
  problems: [[wrong_type, "{'price': 1, 'nite': ''}", '`note`']]
- source: 'items.all(i, size(sort(many)) > i)'
  problems: [[too_costly, 'items.all(i, size(sort(many)) > i)', 'fewer loops']]
# A record mixed with a string is a string, which has no fields.
- source: "rows[0].merge({'quote': name}).quote.cap"
  problems: [[unknown_member, cap, 'Only records']]
- source: '[quote].replaceAt([0], [name])[0].cap'
  problems: [[unknown_member, cap, 'Only records']]
- source: "(rows + [{'quote': name, 'kind': 'refund'}])[0].quote.cap"
  problems: [[unknown_member, cap, 'Only records']]
