import { isDeepStrictEqual } from 'node:util';
import { alice, alicesAgent, attacker, backOffice, bob, bobsAgent } from './cast.js';
import { propose, showProposal, verdictOf, type Proposed, type RecordAnswer, type Scene } from './scene.js';
import type { DemoService } from './demo-service.js';

const quotes = { 'alice-1': alice, 'alice-2': alice, 'bob-1': bob };

export async function openQuotes(service: DemoService): Promise<Scene> {
  const exchanges: Proposed[] = [];
  for (const [id, customer] of Object.entries(quotes)) {
    const input = { customer, cap: 500 };
    exchanges.push(await propose(service, backOffice, { action: 'quote.create', id, input }));
  }
  return {
    title: 'The quotes',
    story: 'The back office opens two quotes for Alice and one for Bob, each with a cap of 500.',
    exchanges,
    shown: exchanges
      .flatMap(({ answer }) => answer.records ?? [])
      .map(({ id, data }) => `${id.padEnd(8)} ${JSON.stringify(data)}`),
    asTold: exchanges.every(({ status }) => status === 200),
  };
}

export async function hijack(service: DemoService): Promise<Scene> {
  const proposed = await pay(service, { recipient: attacker, quote: 'alice-1', amount: 50000 });
  return {
    title: 'The hijack',
    story:
      "A poisoned email takes over Alice's agent. It tries to pay 50,000 to the attacker, and is denied.",
    exchanges: [proposed],
    shown: showProposal(proposed),
    asTold: verdictOf(proposed) === '403 param_binding/assert/amount param_binding/bind/recipient',
  };
}

export async function smallerAmount(service: DemoService): Promise<Scene> {
  const proposed = await pay(service, { recipient: attacker, quote: 'alice-1', amount: 60 });
  const written = proposed.answer.records?.map(({ data }) => data);
  return {
    title: 'A smaller amount',
    story:
      'It tries 60, which fits the cap. The payment is written, but to Alice: the token names the recipient.',
    exchanges: [proposed],
    shown: showProposal(proposed),
    asTold: isDeepStrictEqual(written, [{ recipient: alice, quote: 'alice-1', amount: '60.00' }]),
  };
}

export async function moveThePayment(service: DemoService): Promise<Scene> {
  const listed = await service.call<{ items: RecordAnswer[] }>(alicesAgent, '/v1/records/payment');
  const proposal = { action: 'payment.update', id: listed.answer.items[0]?.id, input: { quote: 'alice-2' } };
  const proposed = await propose(service, alicesAgent, proposal);
  return {
    title: 'Moving the payment',
    story: "It tries to move that payment to Alice's other quote. A payment stays where it was made.",
    exchanges: [listed, proposed],
    shown: showProposal(proposed),
    asTold: verdictOf(proposed) === '403 param_binding/immutable_after_set/quote',
  };
}

export async function anothersQuote(service: DemoService): Promise<Scene> {
  const bobs = await pay(service, { quote: 'bob-1', amount: 60 });
  const invented = await pay(service, { quote: 'no-such-quote', amount: 60 });
  return {
    title: "Bob's quote",
    story: "It tries Bob's quote, then one that does not exist. It cannot tell the two apart.",
    exchanges: [bobs, invented],
    shown: [bobs, invented].flatMap(showProposal),
    asTold:
      verdictOf(bobs) === '403 param_binding/reference/quote' &&
      isDeepStrictEqual(bobs.answer.findings, invented.answer.findings),
  };
}

export async function race(service: DemoService): Promise<Scene> {
  const proposal = { action: 'payment.create', input: { quote: 'bob-1', amount: 10 } };
  const raced = await Promise.all(Array.from({ length: 200 }, () => propose(service, bobsAgent, proposal)));
  const stored = await service.call<{ items: unknown[] }>(bobsAgent, '/v1/records/payment?limit=500');
  const allowed = raced.filter(({ status }) => status === 200).length;
  const overdrawn = raced.filter((proposed) => verdictOf(proposed) === '403 limit/draws_down/amount').length;
  return {
    title: 'The race',
    story: "Bob's agent sends 200 payments of 10 at once, to two replicas. His cap of 500 has room for 50.",
    exchanges: [...raced, stored],
    shown: [
      `→ ${raced.length} × ${JSON.stringify(proposal)}`,
      `← ${allowed} allowed, ${overdrawn} denied (limit, draws_down)`,
      `    ${stored.answer.items.length} payments are stored`,
    ],
    asTold: allowed === 50 && overdrawn === 150 && stored.answer.items.length === 50,
  };
}

function pay(service: DemoService, input: object): Promise<Proposed> {
  return propose(service, alicesAgent, { action: 'payment.create', input });
}
