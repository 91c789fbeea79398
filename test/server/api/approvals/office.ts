import { randomUUID } from 'node:crypto';

export const contract = `
roles:
  agent:
    kind: agent
    grants:
      quote.read: record.customer == actor.user_name
      payment.read: record.recipient == actor.user_name
      payment.create: true
      payment.update: { when: record.recipient == actor.user_name, fields: [amount, memo] }
  backoffice: { kind: service, grants: { quote.create: true, quote.read: true, quote.update: true } }
  finance: { kind: human, grants: { payment.read: true } }
  customer: { kind: human, grants: { payment.read: record.recipient == actor.user_name } }
  operator: { kind: human, grants: { agents.freeze: true, audit.read: true } }
entities:
  quote:
    fields:
      customer: { type: string }
      account: { type: string }
      cap: { type: currency, min: 0, precision: 2 }
      watched: { type: boolean }
  payment:
    fields:
      recipient: { type: string, param_binding: { bind: actor.user_name } }
      quote: { type: reference, entity: quote }
      account: { type: string, param_binding: { bind: quote.account } }
      amount: { type: currency, min: 0, precision: 2, param_binding: { draws_down: quote.cap } }
      memo: { type: string, optional: true }
    checks:
      large: { assert: amount <= 1000, message: It is large., effect: confirm, approvers: [finance], expires: 1h }
      huge: { assert: amount <= 5000, message: It is huge., effect: confirm, approvers: [user], expires: 1h }
      hasty: { assert: amount != 77, message: It is hasty., effect: confirm, approvers: [finance], expires: 1s }
      watched: { assert: '!quote.watched', message: It is watched., effect: confirm, approvers: [operator], expires: 1h }
limits:
  daily_spend: { sum: [payment.amount], per: actor.user_name, max: 10000, window: 24h }
`;

export const person = (service, name, roles) => service.token(name, roles, { client_id: 'console' });

export const found = ({ body }) =>
  body.findings.map(({ stage, rule, effect }) => `${stage} ${rule} ${effect}`);

export const review = (service, token, id, verdict = 'approve') =>
  service.call(token, 'POST', `/v1/proposals/${id}/${verdict}`);

export async function denialsOf(service, query) {
  const { body } = await service.call(person(service, 'olga', 'operator'), 'GET', `/v1/denials?${query}`);
  return body.items.map(({ stage, rule, effect }) => `${stage} ${rule} ${effect}`);
}

/** A user with an agent and a quote, whom no other test knows. */
export async function newCustomer(service, cap = 100000) {
  const [name, quote] = [randomUUID(), randomUUID()];
  const office = service.token('office', 'backoffice');
  const opening = { customer: name, account: 'DE01-0001', cap, watched: false };
  await service.propose(office, 'quote.create', opening, { id: quote });
  const token = service.agent(name);
  const pay = (amount, input?, rest?) =>
    service.propose(token, 'payment.create', { quote, amount, ...input }, rest);
  return {
    name,
    quote,
    token,
    pay,
    hold: async (amount, input?) => (await pay(amount, input)).body.id,
    read: (id, query = '') => service.call(token, 'GET', `/v1/proposals/${id}${query}`),
    changeQuote: (input) => service.propose(office, 'quote.update', input, { id: quote }),
    payments: async () => (await service.call(token, 'GET', '/v1/records/payment')).body.items,
  };
}
