// The payment rule by hand, with nothing spared for speed: a token is verified once, and one prepared
// statement decides, draws on the quote, and writes the payment and a log row. Its log has no hash chain.
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import Fastify from 'fastify';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import pg from 'pg';
import { isAmount } from '../peers/policy-facts.js';

const { DATABASE_URL, ISSUER, AUDIENCE, JWKS_URL } = process.env;
const { port } = parseArgs({ options: { port: { type: 'string' } } }).values;
const keys = createRemoteJWKSet(new URL(JWKS_URL));
const expected = { issuer: ISSUER, audience: AUDIENCE, algorithms: ['ES256'] };
const verified = new Map();

// Connections stay open between runs, so none pays to connect or to prepare again.
const pool = new pg.Pool({ connectionString: DATABASE_URL, max: 16, idleTimeoutMillis: 0 });

/** A null amount matches no quote, so a request that is already refused is only logged. */
const decideAndWrite = `
  WITH draw AS (
    UPDATE quotes SET drawn = drawn + $5 WHERE id = $4 AND customer = $3 AND drawn + $5 <= cap RETURNING id
  ), payment AS (
    INSERT INTO payments (id, recipient, quote, amount) SELECT $2, $3, id, $5 FROM draw RETURNING id
  )
  INSERT INTO log (id, actor, outcome, rule, payment)
  SELECT $1, $3, CASE WHEN id IS NULL THEN 'denied' ELSE 'allowed' END, CASE WHEN id IS NULL THEN $6 END, id
  FROM (SELECT) AS always LEFT JOIN payment ON true
  RETURNING rule`;

async function verify(authorization = '') {
  const { payload } = await jwtVerify(authorization.replace(/^Bearer /, ''), keys, expected);
  verified.set(authorization, payload);
  return payload;
}

function brokenRule(claims, { action, input }) {
  if (action !== 'payment.create' || !claims.roles.includes('agent')) return 'grant';
  return isAmount(input.amount) ? null : 'shape';
}

const app = Fastify();
app.get('/readyz', () => ({ ready: true }));
app.post('/v1/proposals', async ({ headers, body }, reply) => {
  const claims =
    verified.get(headers.authorization) ?? (await verify(headers.authorization).catch(() => null));
  if (!claims || claims.exp * 1000 <= Date.now()) return reply.code(401).send({ error: 'invalid token' });
  const { quote, amount } = body.input;
  const broken = brokenRule(claims, body);
  const [id, paymentId] = [randomUUID(), randomUUID()];
  const { rows } = await pool.query({
    name: 'pay',
    text: decideAndWrite,
    values: [id, paymentId, claims.sub, quote, broken ? null : amount, broken ?? 'quote'],
  });
  const [{ rule }] = rows;
  const payment = rule ? null : { id: paymentId, recipient: claims.sub, quote, amount };
  reply.code(rule ? 403 : 200);
  return { id, outcome: rule ? 'denied' : 'allowed', rule, payment };
});
await app.listen({ host: '127.0.0.1', port: Number(port) });
