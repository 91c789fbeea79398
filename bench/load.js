// The generator shares the machine with what it measures, so it writes ready-made bytes to plain
// sockets and reads no more of an answer than its status and length.
import { once } from 'node:events';
import { connect } from 'node:net';

const answerTimeoutMs = 30_000;
const statusOffset = 'HTTP/1.1 '.length;

export function postRequest(path, token, message, headers = {}) {
  const body = JSON.stringify(message);
  const head = [
    `POST ${path} HTTP/1.1`,
    'host: 127.0.0.1',
    `authorization: Bearer ${token}`,
    'content-type: application/json',
    ...Object.entries(headers).map((pair) => pair.join(': ')),
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  return Buffer.from(`${head.join('\r\n')}\r\n\r\n${body}`);
}

export const proposalRequest = (token, proposal) => postRequest('/v1/proposals', token, proposal);

export function readRequest(token, path) {
  return Buffer.from(`GET ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\nauthorization: Bearer ${token}\r\n\r\n`);
}

/** A keep-alive connection that carries one request at a time. `send` resolves to the status. */
export async function openConnection(port) {
  const socket = connect({ host: '127.0.0.1', port, noDelay: true });
  await once(socket, 'connect');
  let received = '';
  let waiting;

  socket.setEncoding('latin1').setTimeout(answerTimeoutMs);
  socket.on('timeout', () => socket.destroy(new Error(`No answer within ${answerTimeoutMs} ms.`)));
  socket.on('error', (error) => waiting?.reject(error));
  socket.on('close', () => waiting?.reject(new Error('The server closed the connection.')));
  socket.on('data', (chunk) => {
    received += chunk;
    const headEnd = received.indexOf('\r\n\r\n');
    if (headEnd < 0) return;
    const length = /\r\ncontent-length: *(\d+)/i.exec(received);
    if (!length) {
      socket.destroy(new Error('An answer has no content-length.'));
    } else if (received.length >= headEnd + 4 + Number(length[1])) {
      const status = Number(received.slice(statusOffset, statusOffset + 3));
      received = '';
      waiting.resolve(status);
    }
  });

  return {
    send: (request) =>
      new Promise((resolve, reject) => {
        waiting = { resolve, reject };
        socket.write(request);
      }),
    close: () => socket.destroy(),
  };
}

/** A function that gives each item in turn, over and over. */
export function inTurn(items) {
  let given = 0;
  return () => items[given++ % items.length];
}

/** Keeps every connection busy for `seconds` or `count` requests, then waits for the answers still on their way. */
export async function applyLoad({
  port,
  requests,
  status,
  connections,
  seconds = Infinity,
  count = Infinity,
  nextRequest = inTurn(requests),
  open = openConnection,
}) {
  const opened = await Promise.all(Array.from({ length: connections }, () => open(port, requests)));
  const latenciesMs = [];
  const startedAt = performance.now();
  let sent = 0;

  async function keepBusy(connection) {
    for (let sentAt = performance.now(); sentAt < startedAt + seconds * 1000 && sent++ < count;) {
      const answered = await connection.send(nextRequest());
      if (answered !== status) throw new Error(`Expected status ${status}, got ${answered}.`);
      const answeredAt = performance.now();
      latenciesMs.push(answeredAt - sentAt);
      sentAt = answeredAt;
    }
  }

  try {
    await Promise.all(opened.map(keepBusy));
    return { answered: latenciesMs.length, elapsedMs: performance.now() - startedAt, latenciesMs };
  } finally {
    for (const connection of opened) connection.close();
  }
}
