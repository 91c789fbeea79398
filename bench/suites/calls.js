// What guarding a tool costs: a read of a stdio server beside an unguarded proxy, and a call beside a plain proposal.
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Client } from 'undici';
import { cases } from '../cases.js';
import { startCountersign } from '../contenders/countersign.js';
import { cpuMsOf } from '../cpu.js';
import { measure } from '../measure.js';
import { installFromNpm, skipNote } from '../peers/install.js';
import { figure } from '../report.js';
import { startRig } from '../rig.js';
import { runRounds } from '../rounds.js';
import { answersOk, freePort, startProcess } from '../server-process.js';
import { spread } from '../summary.js';
import { judgeRatios } from '../targets.js';

const proxyVersion = '6.11.8';
const lastWords = 'the end of the file';
const fileText = `${'A line of an ordinary note, which a model is to read.\n'.repeat(40)}${lastWords}`;
const revision = '2025-11-25';
const fileServer = createRequire(import.meta.url).resolve(
  '@modelcontextprotocol/server-filesystem/dist/index.js',
);

const withCalls = (root, url) => (contract) => {
  const read = { tool: 'read_text_file', read_only: true, result: 'whole', input: { path: 'string' } };
  const notify = { method: 'POST', path: '/notices', input: { to: 'string' }, output: { id: 'string' } };
  contract.connectors = {
    files: { type: 'mcp', operations: { read } },
    desk: { type: 'http', url, operations: { notify } },
  };
  contract.actions = {
    read_text_file: {
      input: { path: { type: 'string', param_binding: { assert: `within(value, '${root}')` } } },
      effects: [{ call: 'files.read', with: { path: 'path' } }],
    },
    notify: { effects: [{ call: 'desk.notify', with: { to: 'actor.user_name' } }] },
  };
  Object.assign(contract.roles.agent.grants, { read_text_file: true, notify: true });
};

/** Answers at once, so that only the service's own time is measured. */
async function startDesk({ cleanUp }) {
  const server = createServer((request, response) =>
    request.resume().on('end', () => response.end('{"id":"n1"}')),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** With its default settings. */
async function startProxy(rig, root) {
  const resolve = await installFromNpm(`mcp-proxy@${proxyVersion}`);
  const program = join(dirname(resolve('mcp-proxy')), 'bin/mcp-proxy.mjs');
  const port = await freePort();
  const child = await startProcess({
    ...rig.processNamed('mcp-proxy'),
    command: process.execPath,
    args: [program, '--host', '127.0.0.1', '--port', port, '--', process.execPath, fileServer, root],
    env: {},
    isReady: () => answersOk(port, '/ping'),
  });
  rig.versions['mcp-proxy'] = proxyVersion;
  return { name: 'mcp-proxy', port, pids: [child.pid] };
}

/** One kept connection. It reads whole answers, since a tool's error has the status 200 too. */
function connect(port) {
  const client = new Client(`http://127.0.0.1:${port}`);
  const accepted = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  async function post(path, message, given, expected = '') {
    const request = {
      method: 'POST',
      path,
      headers: { ...accepted, ...given },
      body: JSON.stringify(message),
    };
    const { statusCode, headers, body } = await client.request(request);
    const text = await body.text();
    if (statusCode >= 300 || !text.includes(expected)) throw new Error(`Unexpected: ${statusCode} ${text}`);
    return { statusCode, headers };
  }
  return { post, close: () => client.destroy() };
}

/** Opens a session, as a client would, and reads the file for each user in turn. */
const readerOf =
  (path) =>
  async (port, [first]) => {
    const { post, close } = connect(port);
    let id = 0;
    const rpc = (method, params) => ({ jsonrpc: '2.0', id: ++id, method, params });
    const hello = {
      protocolVersion: revision,
      capabilities: {},
      clientInfo: { name: 'bench', version: '1' },
    };
    const { headers } = await post('/mcp', rpc('initialize', hello), first);
    const session = { 'mcp-protocol-version': revision, 'mcp-session-id': headers['mcp-session-id'] };
    await post('/mcp', { jsonrpc: '2.0', method: 'notifications/initialized' }, { ...session, ...first });
    const read = () => rpc('tools/call', { name: 'read_text_file', arguments: { path } });
    return {
      send: async (user) => (await post('/mcp', read(), { ...session, ...user }, lastWords)).statusCode,
      close,
    };
  };

const proposerOf = (path, expected) => (port) => {
  const { post, close } = connect(port);
  return { send: async ([user, proposal]) => (await post(path, proposal, user, expected)).statusCode, close };
};

/** The CPU time of the file server that a contender has started. NaN where there is no /proc. */
async function toolCpuMs({ pids: [pid] }) {
  const children = await readFile(`/proc/${pid}/task/${pid}/children`, 'latin1').catch(() => '');
  return children === '' ? NaN : cpuMsOf(children.trim().split(' ').map(Number));
}

function cpuNote(runs, load, { name }) {
  const own = runs.filter((run) => run.case === load.name && run.contender === name);
  const median = (of) => figure(spread(own.map(of)).median);
  const [itself, tool] = [median((run) => run.serviceCpuMs - run.toolCpuMs), median((run) => run.toolCpuMs)];
  return `${load.name}: ${name} takes ${itself} ms of CPU itself, and its file server ${tool} ms.`;
}

export async function run(context) {
  const rig = await startRig(context);
  const root = join(rig.folder, 'files');
  await mkdir(root);
  await writeFile(join(root, 'note.txt'), fileText);
  const desk = await startDesk(rig);
  const server = await startCountersign(rig, 'Countersign', {
    amend: withCalls(root, desk),
    env: {
      COUNTERSIGN_EGRESS: desk,
      COUNTERSIGN_CONNECTOR_FILES_COMMAND: JSON.stringify([process.execPath, fileServer, root]),
    },
  });
  const notes = [];
  const proxy = await startProxy(rig, root).catch((error) => void notes.push(skipNote('mcp-proxy', error)));
  const { payments } = cases.allowed;
  const as = ({ user }) => ({ authorization: `Bearer ${rig.tokens.get(user)}` });
  // The answers are checked, and they come only after their commits, so no rows are counted.
  async function measured(contender, load, seconds) {
    const beforeMs = await toolCpuMs(contender);
    const whole = { ...load, ...contender.load, status: 200, onlyReads: true, seconds };
    const figures = await measure(rig.database, contender, whole);
    return { ...figures, toolCpuMs: ((await toolCpuMs(contender)) - beforeMs) / figures.answered };
  }

  const read = { open: readerOf(join(root, 'note.txt')), requests: payments.map(as) };
  const reads = [
    { ...read, name: 'read', connections: context.options.connections },
    { ...read, name: 'read, one connection', connections: 1 },
  ];
  const proposing = (name, path, expected, proposalOf) => ({
    ...server,
    name,
    load: {
      open: proposerOf(path, expected),
      requests: payments.map((each) => [as(each), proposalOf(each)]),
    },
  });
  const plain = proposing('plain proposal', '/v1/proposals', 'allowed', ({ input }) => ({
    action: 'payment.create',
    input,
  }));
  const call = proposing('call with its result', '/v1/proposals?wait=10', '"n1"', () => ({
    action: 'notify',
  }));
  const idle = { name: 'call, one connection', connections: 1 };

  const readers = proxy ? [proxy, server] : [server];
  const runs = [
    ...(await runRounds(context, readers, reads, measured)),
    ...(await runRounds(context, [plain, call], [idle], measured)),
  ];
  const targets = judgeRatios(runs, [
    ...reads.map(({ name }) => ({ case: name, of: server.name, to: 'mcp-proxy', atLeast: 1 })),
    { case: idle.name, of: call.name, to: plain.name, figure: 'p50Ms', atMost: 3 },
  ]);
  for (const load of reads) notes.push(...readers.map((reader) => cpuNote(runs, load, reader)));
  return { runs, targets, notes };
}
