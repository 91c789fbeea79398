# Added to ./contract for the contender `countersign+limit`. Only the probe in ./cases.js reaches it.
limits:
  daily_spend: { sum: [payment.amount], per: actor.user_name, max: 999999999, window: 24h }
