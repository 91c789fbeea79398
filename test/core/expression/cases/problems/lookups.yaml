- source: 'records.qoute[name]'
  problems: [[unknown_entity, qoute, '`quote`']]
- source: 'recods.quote[name]'
  problems: [[unknown_name, recods, '`records`']]
- source: 'records.quote.exists(q, true)'
  problems: [[invalid_lookup, records, 'key in records']]
- source: 'records.quote[count]'
  problems: [[wrong_type, count, 'key(']]
- source: "records.quote[actor.user_name + ':' + name]"
  problems: [[forgeable_key, "actor.user_name + ':' + name", 'key(']]
- source: "key(urgent ? joined.trim() : 'a', name) in records.quote"
  problems: [[forgeable_key, "key(urgent ? joined.trim() : 'a', name)", 'key(']]
- source: 'key(name, amount)'
  problems: [[type_mismatch, 'key(name, amount)', integers]]
- source: "records.quote[records.quote['q1'].customer.email + ':1']"
  problems: [[forgeable_key, "records.quote['q1'].customer.email + ':1'", 'key(']]
