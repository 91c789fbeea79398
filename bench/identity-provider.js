import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';

const lifetimeSeconds = 3600;

const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');

/** Publishes a fresh ES256 key on loopback, and signs tokens with it. */
export async function startIdentityProvider() {
  const header = { alg: 'ES256', kid: 'bench' };
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const keySet = JSON.stringify({
    keys: [{ ...publicKey.export({ format: 'jwk' }), ...header, use: 'sig' }],
  });
  const server = createServer((_request, response) => {
    response.writeHead(200, { 'content-type': 'application/json' }).end(keySet);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const issuer = `http://127.0.0.1:${server.address().port}`;
  const audience = 'bench';
  return {
    issuer,
    audience,
    jwksUrl: `${issuer}/jwks`,
    // jose signs through WebCrypto, which is too slow for a case with 50,000 tokens.
    sign(claims) {
      const iat = Math.floor(Date.now() / 1000);
      const payload = { ...claims, iss: issuer, aud: audience, iat, exp: iat + lifetimeSeconds };
      const signed = `${encode(header)}.${encode(payload)}`;
      const signature = sign('sha256', Buffer.from(signed), { key: privateKey, dsaEncoding: 'ieee-p1363' });
      return `${signed}.${signature.toString('base64url')}`;
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
