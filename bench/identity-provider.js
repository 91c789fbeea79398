import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

/** Publishes a fresh ES256 key on loopback, and signs tokens with it. */
export async function startIdentityProvider() {
  const header = { alg: 'ES256', kid: 'bench' };
  const { publicKey, privateKey } = await generateKeyPair(header.alg);
  const keySet = JSON.stringify({ keys: [{ ...(await exportJWK(publicKey)), ...header, use: 'sig' }] });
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
    sign: (claims) =>
      new SignJWT(claims)
        .setProtectedHeader(header)
        .setIssuer(issuer)
        .setAudience(audience)
        .setIssuedAt()
        .setExpirationTime('1h')
        .sign(privateKey),
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
