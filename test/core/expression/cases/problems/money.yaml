- source: '[usd < eur, usd == eur, usd + eur > 0, usd / eur > 0, usd in [eur], max(1, usd, eur) > 0]'
  problems:
    - [type_mismatch, 'usd < eur', currencies]
    - [type_mismatch, 'usd == eur', currencies]
    - [type_mismatch, 'usd + eur', currencies]
    - [type_mismatch, 'usd / eur', currencies]
    - [type_mismatch, 'usd in [eur]', currencies]
    - [type_mismatch, 'max(1, usd, eur)', currencies]
- source: 'urgent ? usd : eur'
  problems: [[type_mismatch, 'urgent ? usd : eur', currencies]]
- source: 'usd * usd'
  problems: [[type_mismatch, 'usd * usd', 'plain number']]
- source: 'round(abs(-sum([1, 2 * usd / 4])))'
  as: eur
  problems: [[wrong_type, 'round(abs(-sum([1, 2 * usd / 4])))', currencies]]
- source: "[{'quote': quote, 'kind': 'refund', 'paid': eur}]"
  as: rows
  problems: [[wrong_type, "[{'quote': quote, 'kind': 'refund', 'paid': eur}]", currencies]]
