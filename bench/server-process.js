import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const startTimeoutMs = 60_000;
const pollIntervalMs = 100;

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Runs `node ...args --port N` with only `env`, so that the caller's shell cannot change a setting. */
export async function startServerProcess({ args, env, logFile, cleanUp }) {
  const port = await freePort();
  const log = openSync(logFile, 'w');
  const child = spawn(process.execPath, [...args, '--port', port], { env, stdio: ['ignore', log, log] });
  closeSync(log);
  const exited = once(child, 'exit');
  cleanUp(() => {
    child.kill();
    return exited;
  });

  const deadline = Date.now() + startTimeoutMs;
  while (child.exitCode === null && Date.now() < deadline) {
    const answer = await fetch(`http://127.0.0.1:${port}/readyz`).catch(() => undefined);
    if (answer?.ok) return { port, pid: child.pid };
    await sleep(pollIntervalMs);
  }
  throw new Error(`${args[0]} did not start:\n${readFileSync(logFile, 'utf8')}`);
}
