import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export type Issuer = Awaited<ReturnType<typeof startIssuer>>;

const audience = 'countersign';

/** An OpenID provider on loopback. It signs with `node:crypto`, so that jose is not checked against itself. */
export async function startIssuer() {
  let signingKey = newKey();
  let published = [signingKey];
  const state = { keyFetches: 0, down: false, metadata: {} };

  const server = createServer((request, response) => {
    if (request.url === '/jwks') state.keyFetches += 1;
    const document = new Map<string | undefined, object>([
      ['/.well-known/openid-configuration', { issuer: url, jwks_uri: `${url}/jwks`, ...state.metadata }],
      [
        '/jwks',
        { keys: published.map(({ kid, publicKey }) => ({ ...publicKey.export({ format: 'jwk' }), kid })) },
      ],
    ]).get(request.url);
    if (state.down || !document) response.writeHead(state.down ? 500 : 404).end();
    else response.setHeader('content-type', 'application/json').end(JSON.stringify(document));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${String((server.address() as AddressInfo).port)}`;

  /** Signs exactly this text, for claims that `JSON.stringify` cannot write. */
  function signPayload(payload: string, header: object = {}): string {
    const input = [JSON.stringify({ alg: 'ES256', typ: 'JWT', kid: signingKey.kid, ...header }), payload]
      .map((part) => Buffer.from(part).toString('base64url'))
      .join('.');
    const signature = sign('sha256', Buffer.from(input), {
      key: signingKey.privateKey,
      dsaEncoding: 'ieee-p1363',
    });
    return `${input}.${signature.toString('base64url')}`;
  }

  return {
    url,
    env: { COUNTERSIGN_ISSUER: url, COUNTERSIGN_AUDIENCE: audience, COUNTERSIGN_HUMAN_CLIENTS: 'console' },
    /** Read `keyFetches`; set `down`, or `metadata` to alter the discovery document. */
    state,
    signPayload,
    /** Valid for an hour. Pass `{ client_id: 'console' }` for a human, and `undefined` to leave a claim out. */
    token(sub: string, roles: string | readonly string[], claims: object = {}): string {
      const exp = Math.floor(Date.now() / 1000) + 3600;
      return signPayload(
        JSON.stringify({ iss: url, aud: audience, exp, sub, roles: [roles].flat(), ...claims }),
      );
    },
    /** Signs with a new key from now on. The earlier ones stay published. */
    rotate(): void {
      signingKey = newKey();
      published.push(signingKey);
    },
    /** Stops publishing every key but the one in use. */
    withdraw(): void {
      published = [signingKey];
    },
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

function newKey() {
  return { kid: randomUUID(), ...generateKeyPairSync('ec', { namedCurve: 'P-256' }) };
}
