import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** The port in contract.yaml. It is part of the stored contracts' ids. */
export const contractPort = 18790;
const origin = `http://127.0.0.1:${contractPort}`;

export const otherSystemEnv = {
  COUNTERSIGN_EGRESS: origin,
  COUNTERSIGN_SECRET_HOOK: `whsec_${Buffer.alloc(32, 'hook').toString('base64')}`,
  COUNTERSIGN_SECRET_HOOK_ORIGIN: origin,
  COUNTERSIGN_WEBHOOK_OPS: `${origin}/hook secret=hook`,
};

/** Stands in for the contract's connectors and a webhook's endpoint. While `busy`, it accepts no post. */
export async function startOtherSystem(port) {
  const system = { posts: [], busy: false };
  const server = createServer(async (request, response) => {
    const answer = (status, json) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
    if (request.method === 'GET')
      return answer(200, { id: request.url.split('/').at(-1), customer: 'ann', amount: '300.00' });
    const body = JSON.parse(await text(request));
    if (system.busy) return answer(429, {});
    system.posts.push({ path: request.url, key: request.headers['idempotency-key'], body });
    answer({ refused: 400, lost: 500 }[body.kind] ?? 200, { id: `answer-${system.posts.length}` });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return Object.assign(system, {
    port: server.address().port,
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
