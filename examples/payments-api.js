// A stand-in for a payments API, to try contracts/refunds against: node examples/payments-api.js
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const exampleKey = 'sk_test_example';

export const exampleCharges = [
  { id: 'ch_1', customer: 'alice', amount: '100.00', description: 'Headphones' },
  { id: 'ch_2', customer: 'alice', amount: '900.00', description: 'Laptop' },
  { id: 'ch_3', customer: 'bob', amount: '40.00', description: 'Keyboard' },
];

/**
 * The API without its server. It checks neither who a charge belongs to nor how much of it is left:
 * the contract does. With `idempotent: false` it ignores Idempotency-Key.
 */
export function createPaymentsApi({ key = exampleKey, charges = exampleCharges, idempotent = true } = {}) {
  const chargesById = new Map(charges.map((charge) => [charge.id, charge]));
  const refunds = [];
  const refundsByKey = new Map();

  function refund(form, idempotencyKey) {
    const charge = form.get('charge');
    const amount = form.get('amount');
    let made = refundsByKey.get(idempotencyKey);
    if (made && (made.charge !== charge || made.amount !== amount)) return failure(422, 'key_reused');
    if (!made) {
      if (!chargesById.has(charge)) return failure(404, 'no_such_charge');
      if (!/^\d+(\.\d+)?$/.test(amount)) return failure(400, 'invalid_amount');
      made = { id: `re_${refunds.length + 1}`, charge, amount, idempotencyKey };
      refunds.push(made);
      if (idempotent && idempotencyKey) refundsByKey.set(idempotencyKey, made);
    }
    return { status: 200, body: { id: made.id, status: 'succeeded' } };
  }

  function answer({ method, path, headers, body }) {
    if (headers.authorization !== `Bearer ${key}`) return failure(401, 'invalid_key');
    if (method === 'POST' && path === '/v1/refunds')
      return refund(new URLSearchParams(body), headers['idempotency-key']);
    const charge = chargesById.get(/^\/v1\/charges\/([^/?]+)$/.exec(path)?.[1]);
    return method === 'GET' && charge ? { status: 200, body: charge } : failure(404, 'not_found');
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

function failure(status, error) {
  return { status, body: { error } };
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
