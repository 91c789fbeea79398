import type { TestService } from '../support/service.js';

export async function seedQuote(service: TestService, customer: string) {
  const token = service.token('backoffice', ['backoffice']);
  return (await service.propose(token, 'quote.create', { customer, cap: 100 })).body.records[0]?.id;
}

/** One decision with two rows: the recipient is overridden, and the amount denied. */
export async function refusedPayment(service: TestService, user: string, recipient: string) {
  const quote = await seedQuote(service, user);
  return (await service.propose(service.agent(user), 'payment.create', { quote, recipient, amount: 500 }))
    .body.id;
}
