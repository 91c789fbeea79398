- source: 'items.all(a, items.all(b, items.all(c, true)))'
  problems: [['too_costly', 'items.all(a, items.all(b, items.all(c, true)))', 'fewer loops']]
- source: 'items.all(a, items.all(b, a + b in items))'
  problems: [['too_costly', 'items.all(a, items.all(b, a + b in items))', 'fewer loops']]
- source: "items.all(a, essay.contains('x'))"
  problems: [['too_costly', "items.all(a, essay.contains('x'))", 'fewer loops']]
- source: "essay.matches('[a-z]{100}x')"
  problems: [['too_costly', "essay.matches('[a-z]{100}x')", 'fewer loops']]
- source: 'essay + essay'
  problems: [['too_large', 'essay + essay', 'max_length']]
- source: 'many + many'
  problems: [['too_large', 'many + many', 'fewer items']]
