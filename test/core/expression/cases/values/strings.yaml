- ["name + '!'", 'Alice!']
- ["size('a😀é')", '3']
- ['name.size()', '5']
- ["'～' < '😀'", true]
- ["'10' < '9'", true]
- ["'1.0' == '1'", false]
- ["[name.startsWith('Al'), name.endsWith('Al'), name.contains('ic')]", [true, false, true]]
- ["['ÀB'.lowerAscii(), 'àßb'.upperAscii(), ' a b '.trim()]", ['Àb', 'àßB', 'a b']]
- ["[name.matches('ic'), name.matches('^ic'), '12'.matches(r'^\\d+$')]", [true, false, true]]
- [
    "name.matches('^(a+)+$')",
    false,
    { with: { name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab } },
  ]
- ["status in ['open', 'closed']", true]
- ['name', Alice, { as: status }]
- ['string(urgent) + string(due)', 'true2028-02-28']
