export const quoteCap = 200;
export const windowMs = 2000;
export const limitedUsers = ['cy', 'di'];
/** The rolling limit's `max` in each of the two contracts. */
export const windowMaxima = [60, 35];

/** Both agent roles pay against caps. Only `limited` meets the rolling limit, so the other keeps writes coming. */
export const contractWith = (windowMax: number) => `
roles:
  agent: { kind: agent, grants: { quote.read: true, payment.create: true, payment.read: true } }
  limited: { kind: agent, grants: { quote.read: true, payment.create: true, payment.read: true } }
  backoffice: { kind: service, grants: { quote.create: true, quote.read: true, payment.read: true } }
  operator: { kind: human, grants: { contract.publish: true } }
  auditor: { kind: human, grants: { audit.read: true } }
entities:
  quote:
    fields:
      cap: { type: currency, min: 0 }
      memo: { type: string }
  payment:
    fields:
      quote: { type: reference, entity: quote }
      amount: { type: currency, min: 0, param_binding: { draws_down: quote.cap } }
      memo: { type: string }
limits:
  rolling: { sum: [payment.amount], per: actor.user_name, roles: [limited], max: ${windowMax}, window: ${windowMs / 1000}s }
`;
