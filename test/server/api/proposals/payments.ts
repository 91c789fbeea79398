import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parseDocument } from 'yaml';
import { paymentsFolder } from '../../../support/service.js';

/** The payments example without its approval and limits, for tests that need vast or many payments. */
export function paymentsBoundOnlyByCap() {
  const contract = parseDocument(readFileSync(join(paymentsFolder, 'payments.yaml'), 'utf8'));
  contract.delete('limits');
  contract.deleteIn(['entities', 'payment', 'checks']);
  return contract.toString();
}

/** A new user with one quote, so that tests which share a service never see each other's records. */
export async function newCustomer(service, cap = 500) {
  const name = `${randomUUID()}@example.com`;
  const token = service.agent(name);
  const quote = await newQuote(service, name, cap);
  return {
    name,
    token,
    quote,
    pay: (input, rest?, replica = service) =>
      replica.propose(token, 'payment.create', { quote, ...input }, rest),
    payments: async () => (await service.call(token, 'GET', '/v1/records/payment?limit=500')).body.items,
  };
}

export async function newQuote(service, customer, cap = 500) {
  const reply = await service.propose(backOffice(service), 'quote.create', { customer, cap });
  expect(reply.status, reply.text).toBe(200);
  return reply.body.records[0].id;
}

export const backOffice = (service) => service.token('erp', 'backoffice');

export const auditor = (service) => service.token('auditor', 'auditor', { client_id: 'console' });

export async function denialsOf(service, decision) {
  return (await service.call(auditor(service), 'GET', `/v1/denials?decision=${decision.body.id}`)).body.items;
}

/** Such as `403 param_binding/assert/amount`, or `400 duplicate_key` for a problem. */
export function verdict({ status, body }) {
  const findings = body.findings?.map(({ stage, rule, field }) => `${stage}/${rule}/${field}`).sort();
  return [status, ...(findings ?? [body.code])].join(' ');
}

export function tally(replies) {
  const counts = {};
  for (const each of replies.map(verdict)) counts[each] = (counts[each] ?? 0) + 1;
  return counts;
}

export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
