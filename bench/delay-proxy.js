// node delay-proxy.js PORT SOCKET DELAY_MS: forwards a loopback port to a Unix socket, and holds
// what clients send for DELAY_MS, so each round trip is longer by that much.
import { connect, createServer } from 'node:net';

const [port, socketPath, delay] = process.argv.slice(2);
const delayMs = Number(delay);
const neverChanges = new Int32Array(new SharedArrayBuffer(4));

/** Timers count whole milliseconds and may fire up to one early, so the rest is slept off. */
function later(action) {
  const dueMs = performance.now() + delayMs;
  setTimeout(() => {
    Atomics.wait(neverChanges, 0, 0, Math.max(0, dueMs - performance.now()));
    action();
  }, delayMs);
}

createServer({ noDelay: true }, (client) => {
  const database = connect(socketPath);
  client.on('data', (chunk) => later(() => database.write(chunk)));
  client.on('close', () => later(() => database.end()));
  client.on('error', () => database.destroy());
  database.on('error', () => client.destroy());
  database.pipe(client);
}).listen(Number(port), '127.0.0.1');
