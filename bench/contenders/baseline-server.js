// The payment rule as a careful team would write it by hand: verify the token, then one transaction
// that locks the quote, decides, and writes the payment and a log row. Its log has no hash chain.
// With PEER set, it asks that policy server for the verdict.
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import { Decimal } from 'decimal.js';
import Fastify from 'fastify';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import pg from 'pg';
import { isAmount, policyFacts } from '../peers/policy-facts.js';

const { DATABASE_URL, ISSUER, AUDIENCE, JWKS_URL, PEER } = process.env;
const { port } = parseArgs({ options: { port: { type: 'string' } } }).values;
const keys = createRemoteJWKSet(new URL(JWKS_URL));
const pool = new pg.Pool({ connectionString: DATABASE_URL });
const peer = PEER && (await import(`../peers/${PEER}/client.js`));

async function verifiedClaims(authorization = '') {
  const expected = { issuer: ISSUER, audience: AUDIENCE, algorithms: ['ES256'] };
  return (await jwtVerify(authorization.replace(/^Bearer /, ''), keys, expected)).payload;
}

function brokenRule(claims, { action, input }, quote) {
  if (action !== 'payment.create' || !claims.roles.includes('agent')) return 'grant';
  if (quote?.customer !== claims.sub) return 'reference';
  if (!isAmount(input.amount)) return 'shape';
  const amount = new Decimal(input.amount);
  if (amount.gt(quote.cap)) return 'assert';
  if (amount.plus(quote.drawn).gt(quote.cap)) return 'draws_down';
  return null;
}

async function askPeer(claims, proposal, quote) {
  const facts = policyFacts(claims, proposal, quote);
  if (!facts) return 'shape';
  return (await peer.isAllowed(facts)) ? null : 'policy';
}

async function decideAndWrite(client, claims, proposal) {
  const { quote, amount } = proposal.input;
  const { rows } = await client.query('SELECT customer, cap, drawn FROM quotes WHERE id = $1 FOR UPDATE', [
    quote,
  ]);
  const rule = peer ? await askPeer(claims, proposal, rows[0]) : brokenRule(claims, proposal, rows[0]);
  const payment = rule ? null : { id: randomUUID(), recipient: claims.sub, quote, amount };
  if (payment) {
    await client.query(
      `WITH draw AS (UPDATE quotes SET drawn = drawn + $4 WHERE id = $3)
       INSERT INTO payments (id, recipient, quote, amount) VALUES ($1, $2, $3, $4)`,
      [payment.id, payment.recipient, quote, amount],
    );
  }
  const decision = { id: randomUUID(), outcome: rule ? 'denied' : 'allowed', rule, payment };
  await client.query('INSERT INTO log (id, actor, outcome, rule, payment) VALUES ($1, $2, $3, $4, $5)', [
    decision.id,
    claims.sub,
    decision.outcome,
    rule,
    payment?.id,
  ]);
  return decision;
}

const app = Fastify();
app.get('/readyz', () => ({ ready: true }));
app.post('/v1/proposals', async (request, reply) => {
  const claims = await verifiedClaims(request.headers.authorization).catch(() => null);
  if (!claims) return reply.code(401).send({ error: 'invalid token' });
  const client = await pool.connect();
  try {
    await client.query('BEGIN');
    const decision = await decideAndWrite(client, claims, request.body);
    await client.query('COMMIT');
    reply.code(decision.payment ? 200 : 403);
    return decision;
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  } finally {
    client.release();
  }
});
await app.listen({ host: '127.0.0.1', port: Number(port) });
