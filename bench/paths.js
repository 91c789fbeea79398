// The ways in which agents reach the service. Each makes the payments of the case `allowed`, and
// first shows that what sets it apart is really in force.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { cases, claimsOf, paymentOf, quoteOfUser, users } from './cases.js';
import { createQuotes, startCountersign } from './contenders/countersign.js';
import { inTurn, openConnection, postRequest, proposalRequest } from './load.js';
import { checkRows } from './measure.js';

const crowdSize = 50_000;
/** Shares no factor with the crowd's size, so its steps reach every user, and not in the order of their rows. */
const crowdStride = 7919;

const { payments } = cases.allowed;
const proposalOf = (input) => ({ action: 'payment.create', input });

async function post({ port }, path, token, body, headers) {
  const answer = await fetch(`http://127.0.0.1:${port}${path}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
  return answer.json();
}

async function mcp(rig, server) {
  const headers = { accept: 'application/json, text/event-stream', 'mcp-protocol-version': '2025-11-25' };
  const callOf = ({ quote, amount }, id) => ({
    jsonrpc: '2.0',
    id,
    method: 'tools/call',
    params: { name: 'payment_create', arguments: { quote, amount } },
  });
  for (const [name, isError] of [
    ['allowed', false],
    ['denied', true],
  ]) {
    const [{ user, input }] = cases[name].payments;
    const { result } = await post(server, '/mcp', rig.tokens.get(user), callOf(input, 0), headers);
    assert.equal(result.isError ?? false, isError, `A tool call that is ${name}.`);
  }
  const requests = payments.map(({ user, input }, id) =>
    postRequest('/mcp', rig.tokens.get(user), callOf(input, id), headers),
  );
  return { ...server, nextRequest: inTurn(requests) };
}

/** Each key is a random UUID, as the typed client sends. */
async function keyed(rig, server) {
  const [{ user, input }] = payments;
  const placeholder = randomUUID();
  const headers = { 'idempotency-key': placeholder };
  const send = () => post(server, '/v1/proposals', rig.tokens.get(user), proposalOf(input), headers);
  const before = await rig.database.one(server.rowCounts);
  assert.deepEqual(await send(), await send());
  checkRows(server, before, await rig.database.one(server.rowCounts), { payments: 1 });

  const nextParts = inTurn(
    payments.map((each) =>
      String(postRequest('/v1/proposals', rig.tokens.get(each.user), proposalOf(each.input), headers)).split(
        placeholder,
      ),
    ),
  );
  return { ...server, nextRequest: () => nextParts().join(randomUUID()) };
}

/** Each run goes on where the last one stopped, so a token comes again only after all the others. */
async function manyUsers(rig) {
  const { provider } = rig;
  const server = await startCountersign(rig, 'many-users');
  const crowd = Array.from({ length: crowdSize }, (_, index) => users.length + index);
  await createQuotes(
    server.port,
    provider.sign({ sub: 'seeder', roles: ['seeder'] }),
    crowd.map(quoteOfUser),
  );
  const requests = crowd.map((_, step) => {
    const { user, input } = paymentOf(crowd[(step * crowdStride) % crowdSize]);
    return proposalRequest(provider.sign(claimsOf(user)), proposalOf(input));
  });
  return { ...server, nextRequest: inTurn(requests) };
}

/** The rule's probes are sent with no conversation, so the check spares their quote. */
function requireTypedAmount(contract) {
  contract.roles.orchestrator = { kind: 'service', grants: { 'conversation.open': true } };
  contract.entities.payment.checks = {
    typed: { assert: "origin(amount) == 'user' || quote.cap == 100" },
  };
}

async function conversation(rig) {
  const server = await startCountersign(rig, 'conversation', { amend: requireTypedAmount });
  const orchestrator = rig.provider.sign({ sub: 'chat', roles: ['orchestrator'] });
  const plantedAmount = '480.75';
  const statement = `${'Labour and parts for the boiler, as agreed on site. '.repeat(12)}Total: ${plantedAmount}`;

  async function open({ user, input }) {
    const { id, handle } = await post(server, '/v1/conversations', orchestrator, {
      token: rig.tokens.get(user),
    });
    const messages = [
      { source: 'user', text: `Send the plumber ${input.amount} from my quote.` },
      { source: 'document', text: statement },
    ];
    await post(server, `/v1/conversations/${id}/messages`, orchestrator, { messages });
    return handle;
  }

  const handles = [];
  for (const payment of payments) handles.push(await open(payment));
  const planted = proposalOf({ ...payments[0].input, amount: plantedAmount });
  assert.equal((await post(server, '/v1/proposals', handles[0], planted)).outcome, 'denied');
  const requests = payments.map(({ input }, at) => proposalRequest(handles[at], proposalOf(input)));
  return { ...server, nextRequest: inTurn(requests) };
}

/** Each replica has half of the connections, and any user may come to either. */
async function twoReplicas(rig) {
  const server = await startCountersign(rig, 'first replica');
  const second = await server.startReplica('second replica');
  const nextPort = inTurn([server.port, second.port]);
  return { ...server, pids: [...server.pids, second.pid], open: () => openConnection(nextPort()) };
}

/**
 * `start(rig, server)` resolves to a contender, and `atLeast` is its target as a share of the simple path's
 * rate. A path that would leave `server`, the simple path's, slower starts a server of its own.
 */
export const paths = {
  mcp: { start: mcp, atLeast: 0.6 },
  keyed: { start: keyed, atLeast: 0.85 },
  'many-users': { start: manyUsers, atLeast: 0.7 },
  conversation: { start: conversation, atLeast: 0.55 },
  'two-replicas': { start: twoReplicas, atLeast: 0.85 },
};
