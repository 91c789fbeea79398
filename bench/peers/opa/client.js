import { Pool } from 'undici';

const address = process.env.PEER_ADDRESS;
const opa = address.startsWith('unix://')
  ? new Pool('http://localhost', { socketPath: address.slice('unix://'.length) })
  : new Pool(`http://${address}`);

export async function isAllowed(input) {
  const { statusCode, body } = await opa.request({
    method: 'POST',
    path: '/v1/data/payment/allow',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ input }),
  });
  const { result } = await body.json();
  if (typeof result !== 'boolean') throw new Error(`OPA answered ${statusCode} with no verdict.`);
  return result;
}
