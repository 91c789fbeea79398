apiVersion: api.cerbos.dev/v1
resourcePolicy:
  version: default
  resource: payment
  rules:
    - actions: [payment.create]
      roles: [agent]
      effect: EFFECT_ALLOW
      condition:
        match:
          expr: R.attr.customer == P.id && R.attr.amount <= R.attr.cap && R.attr.drawn + R.attr.amount <= R.attr.cap
