// A stand-in for a payments API shaped like Stripe's, to try contracts/refunds against: node examples/payments-api.js
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const exampleKey = 'sk_test_example';

/** Amounts are in cents. `refundStatus` is the stand-in's own, and says how this charge's refunds end. */
export const exampleCharges = [
  { id: 'ch_1', customer: 'alice', amount: 10000, description: 'Headphones' },
  { id: 'ch_2', customer: 'alice', amount: 90000, amount_refunded: 15000, description: 'Laptop' },
  { id: 'ch_3', customer: 'bob', amount: 4000, description: 'Keyboard' },
  { id: 'ch_4', customer: 'alice', amount: 2500, description: 'Closed card', refundStatus: 'failed' },
  { id: 'ch_5', customer: 'alice', amount: 6000, description: 'Bank debit', refundStatus: 'pending' },
];

/**
 * The API without its server. It checks neither who a charge belongs to nor how much of it is left:
 * the contract does. With `idempotent: false` it ignores Idempotency-Key.
 */
export function createPaymentsApi({ key = exampleKey, charges = exampleCharges, idempotent = true } = {}) {
  const chargesById = new Map(charges.map((charge) => [charge.id, { ...charge }]));
  const refunds = [];
  const refundsByKey = new Map();

  function refund(form, idempotencyKey) {
    const charge = chargesById.get(form.get('charge'));
    if (!charge) return failure(404, 'resource_missing', 'No such charge.');
    if (!/^[1-9]\d{0,14}$/.test(form.get('amount')))
      return failure(400, 'parameter_invalid_integer', 'The amount must be a whole number of cents.');
    if (charge.disputed) return failure(409, 'charge_disputed', 'This charge is disputed.');
    const amount = Number(form.get('amount'));
    let made = refundsByKey.get(idempotencyKey);
    if (made && (made.charge !== charge.id || made.amount !== amount))
      return failure(400, 'idempotency_error', 'This key was used for another refund.');
    if (!made) {
      const status = charge.refundStatus ?? 'succeeded';
      made = { id: `re_${refunds.length + 1}`, charge: charge.id, amount, status, idempotencyKey };
      refunds.push(made);
      if (status !== 'failed') charge.amount_refunded = (charge.amount_refunded ?? 0) + amount;
      if (idempotent && idempotencyKey) refundsByKey.set(idempotencyKey, made);
    }
    return { status: 200, body: { ...made, object: 'refund', currency: 'usd', idempotencyKey: undefined } };
  }

  function answer({ method, path, headers, body }) {
    if (headers.authorization !== `Bearer ${key}`) return failure(401, 'invalid_key', 'Invalid API key.');
    if (method === 'POST' && path === '/v1/refunds')
      return refund(new URLSearchParams(body), headers['idempotency-key']);
    const charge = chargesById.get(/^\/v1\/charges\/([^/?]+)$/.exec(path)?.[1]);
    if (method !== 'GET' || !charge) return failure(404, 'resource_missing', 'No such charge.');
    const usual = { object: 'charge', currency: 'usd', amount_refunded: 0 };
    return { status: 200, body: { ...usual, ...charge, refundStatus: undefined } };
  }

  return { charges: chargesById, refunds, answer };
}

/** Listens on loopback. `handle` resolves to `{ status, headers, body }`, or to nothing to cut the connection. */
export async function serve(handle, port) {
  const server = createServer(async (incoming, response) => {
    const { method, url: path, headers } = incoming;
    const body = await text(incoming).catch(() => undefined);
    const answer = body === undefined ? undefined : await handle({ method, path, headers, body });
    if (!answer) return void response.destroy();
    response.writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers });
    response.end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body));
  });
  await new Promise((resolve, reject) => server.once('error', reject).listen(port, '127.0.0.1', resolve));
  return server;
}

function failure(status, code, message) {
  return { status, body: { error: { code, message } } };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const api = createPaymentsApi();
  await serve((request) => {
    const answer = api.answer(request);
    console.log(request.method, request.path, request.body, '->', answer.status, JSON.stringify(answer.body));
    return answer;
  }, 8790);
  console.log(`A stand-in payments API is at http://127.0.0.1:8790, with the key ${exampleKey}.`);
  console.table(exampleCharges);
}
