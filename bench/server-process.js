import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const startTimeoutMs = 60_000;
const pollIntervalMs = 100;

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function answersOk(port, path) {
  const answer = await fetch(`http://127.0.0.1:${port}${path}`).catch(() => undefined);
  return answer?.ok ?? false;
}

/** Runs a program with only `env`, so that the caller's shell cannot change a setting. */
export async function startProcess({ command, args, env, ipc, isReady, logFile, cleanUp }) {
  const log = openSync(logFile, 'w');
  const child = spawn(command, args, { env, stdio: ['ignore', log, log, ...(ipc ? ['ipc'] : [])] });
  closeSync(log);
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  cleanUp(() => {
    child.kill();
    return exited;
  });

  const deadline = Date.now() + startTimeoutMs;
  while (child.exitCode === null && child.signalCode === null && Date.now() < deadline) {
    if (await isReady()) return child;
    await sleep(pollIntervalMs);
  }
  throw new Error(`${command} ${args.join(' ')} did not start:\n${readFileSync(logFile, 'utf8')}`);
}

/** Runs `node ...args --port N`, until it answers /readyz. */
export async function startServerProcess({ args, ...rest }) {
  const port = await freePort();
  const isReady = () => answersOk(port, '/readyz');
  const command = process.execPath;
  const child = await startProcess({ command, args: [...args, '--port', port], isReady, ...rest });
  return { port, pid: child.pid, child };
}
