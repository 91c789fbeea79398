# Optional values
- ["memo.orValue('none')", 'none']
- ["memo.orValue('none')", 'hi', { with: { memo: 'hi' } }]
- ["old.?memo.orValue('none')", 'none']
- ["old.?memo.orValue('none')", 'none', { with: { old: { amount: '1' } } }]
- ["old.?memo.orValue('none')", 'hi', { with: { old: { amount: '1', memo: 'hi' } } }]
- ['old.?amount.orValue(0)', null, { with: { old: {} } }]
- ['old.?amount.hasValue()', null, { with: { old: {} } }]
- ["memo.orValue('none')", null, { with: { memo: true } }]
- ["has(old.?memo) && old.memo == 'hi'", false]
- ["memo.hasValue() && memo == 'hi'", true, { with: { memo: 'hi' } }]
- ["[prices[?'tea'].orValue(0), prices.?pie.orValue(0), items[?7].orValue(-1)]", ['2.50', '0', '-1']]
- ["lines[?1].note.or(lines[?0].note).orValue('')", 'gift']
- ["records.quote[?'q1'].cap.orValue(0)", '500.00']
- ['records.quote[?name].cap.orValue(0)', '0']
- ['[items.first().value(), items.last().value()]', ['1', '3']]
- ['items.last().hasValue()', false, { with: { items: [] } }]
- ['optional.ofNonZeroValue(count - 3).value()', null]
- ['memo.optMap(m, items)[?0].value()', null]
- ['optional.of(1 / 0).hasValue()', null]
- ['memo.optMap(m, size(m)).orValue(-1)', '2', { with: { memo: 'hi' } }]
# Loops and bound names
- ['items.transformList(i, x, i * x)', ['0', '2', '6']]
- ['items.all(i, x, i == 0 || items[i - 1] < x)', true]
- ['items.transformList(items, x, x + items)', ['1', '3', '5']]
- ['prices.transformMap(prices, v, v > 3, v * 2)', { cake: '8' }]
- ['prices.exists(k, v, items.exists(prices, prices + 1 == v))', true]
- ['lines.map(l, has(l.note), l.note)', ['gift']]
- ['lines.sortBy(l, -l.price).map(l, l.price)', ['2', '1.10']]
- ['cel.bind(n, count, items.map(count, count + n))', ['4', '5', '6']]
- ['items.map(x, cel.bind(y, x, items.map(x, x * y)))[1]', ['2', '4', '6']]
# Lists, sets and numbers
- ['items.slice(1, 3).reverse()', ['3', '2']]
- ['items.slice(1, 4)', null]
- ['[[items], [[9]]].flatten(2)', ['1', '2', '3', '9']]
- ['[items.indexOf(2.0), (items + items).lastIndexOf(1), items.indexOf(7)]', ['1', '3', '-1']]
- ['lists.range(count)', ['0', '1', '2']]
- ['lists.range(-count)', null]
- ['lists.range(count)', null, { with: { count: '1001' } }]
- [
    '[sets.contains(items, [1.0, 1]), sets.contains(items, [4]), sets.contains(items, [])]',
    [true, false, true],
  ]
- ['[sets.equivalent(items, [3, 2, 1, 1]), sets.equivalent(items, [1])]', [true, false]]
- ['[sets.intersects(items, [3, 4]), sets.intersects(items, [])]', [true, false]]
- ['[min(items), items.max(), math.round(2.5), round(2.5), math.trunc(-7 / 3)]', ['1', '3', '3', '2', '-2']]
- ['math.greatest(items)', null, { with: { items: [] } }]
# Strings
- ["'a😀b'.substring(1, 2) + 'a😀b'.charAt(2) + string('a😀b'.indexOf('b')) + 'a😀'.reverse()", '😀b2😀a']
- ["name.split('i').join('-')", 'Al-ce']
- ["'ab'.replace('', '-') + 'ab'.replace('', '-', 2) + 'aa'.replace('a', 'b', 0)", '-a-b--a-baa']
- ["size(name.replace('', name).replace('', name).replace('', name).replace('', name))", '7775']
- [
    "name.replace('', name).replace('', name).replace('', name).replace('', name).replace('', name).replace('', name)",
    null,
  ]
- ["'%s owes %.2f on %s, 5%%'.format([name, usd, quote])", 'Alice owes 10.50 on q1, 5%']
- ["'  '.trim() + ' 😀 '.trim()", '😀']
- ["string(timestamp('2030-01-01T00:00:10.50Z'))", '2030-01-01T00:00:10.5Z']
# Tables
- ["{'open': {'a': 1, 'b': 2}, 'closed': {'a': 3, 'b': 4}}[status][name]", '2', { with: { name: 'b' } }]
- ["{'open': {'a': 1}, 'closed': {'b': 4}}[status][name]", null, { with: { name: 'b' } }]
- ["{'open': {'a': {'x': 1}}, 'closed': {'b': {'y': 2.5}}}[status][name].x", '1', { with: { name: 'a' } }]
- ["name in {'open': {'a': 1}, 'closed': {'a': 2}}[status]", false]
- ["{'open': {'a': 1}, 'closed': {'a': 2}}[status][?name].orValue(0)", '0']
- [
    "actor[?name].orValue('none')",
    'none',
    { with: { name: 'extra', actor: { user_name: 'a', tenant: 'b', extra: 'c' } } },
  ]
# Zones
- [
    "['2027-03-28T00:59:59Z', '2027-03-28T01:00:00Z'].map(t, timestamp(t).getHours('Europe/Berlin'))",
    ['1', '3'],
  ]
- ["[date(now, 'Pacific/Honolulu'), date(now, '+14:00')]", ['2028-03-04', '2028-03-05']]
- ["timestamp(due, 'Asia/Kathmandu')", '2028-02-27T18:15:00.000000000Z']
# In São Paulo this day had no midnight, and in Havana it had two.
- ["timestamp(date('2018-11-04'), 'America/Sao_Paulo')", '2018-11-04T03:00:00.000000000Z']
- ["timestamp(date('2023-11-05'), 'America/Havana')", '2023-11-05T04:00:00.000000000Z']
- ["date(timestamp('9999-12-31T23:00:00Z'), '+02:00')", null]
- ['now.getHours(name)', '17', { with: { name: 'Asia/Shanghai' } }]
- ['now.getHours(name)', null]
