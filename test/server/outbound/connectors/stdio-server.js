// An MCP server over stdio that misbehaves to order. Its one tool does what its argument `do` says.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const write = (text) => process.stdout.write(`${text}\n`);
const answer = (id, result) => write(`{"result":${result},"jsonrpc":"2.0","id":${id}}`);
const structured = (id, json) => answer(id, `{"content":[],"structuredContent":${json}}`);
const serverInfo = { name: 'stand-in', version: '1' };
const cancelled = [];
let pinged;

const acts = {
  echo: (id, line) => structured(id, `{"n":${/"n":([\d.]+)/.exec(line)[1]}}`),
  describe: (id) =>
    structured(
      id,
      JSON.stringify({ pid: process.pid, env: process.env, args: process.argv.slice(2), cancelled }),
    ),
  spawn(id) {
    const { pid } = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60000)'], { stdio: 'ignore' });
    structured(id, JSON.stringify({ pid }));
  },
  flood: (id) => structured(id, JSON.stringify({ id: 0, text: 'x'.repeat(20_000_000) })),
  repeat: (id) => structured(id, '{"a":1,"a":2}'),
  ping(id) {
    pinged = id;
    write('{"jsonrpc":"2.0","id":"p","method":"ping"}');
  },
  hang() {},
  crash: () => process.exit(3),
};

write('A banner, which is no message.');
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === 'initialize')
    answer(id, JSON.stringify({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo }));
  else if (method === 'tools/list')
    answer(id, params?.cursor ? '{"tools":[{"name":"b"}]}' : '{"tools":[{"name":"a"}],"nextCursor":"2"}');
  else if (method === 'tools/call') acts[params.arguments.do](id, line);
  else if (method === 'ping') answer(id, '{}');
  else if (method === 'notifications/cancelled') cancelled.push(params.requestId);
  else if (id === 'p' && result) structured(pinged, '{"pong":true}');
}
