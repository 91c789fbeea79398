import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { maxPipelinedRequests, maxSpareConnections } from '../limits.js';

interface Connection {
  /** Its requests under way that came with a valid token. */
  admitted: number;
  /** Whether a caller has been charged for it. */
  isPaid: boolean;
  /** Answers that wait behind an earlier one. */
  readonly pipelined: Set<ServerResponse>;
}

/** Bounds what no caller can be charged for: connections without an admitted request, and pipelining. */
export class Connections {
  readonly #open = new Map<Socket, Connection>();
  /** Longest without an admitted request first. */
  readonly #spare = new Set<Socket>();
  #pipelinedCount = 0;

  constructor(listener: Server) {
    listener.on('connection', (socket: Socket) => {
      this.#add(socket);
    });
    const count = (request: IncomingMessage, response: ServerResponse): void => {
      if (!response.socket) this.#queue(request.socket, response);
    };
    listener.prependListener('request', count);
    // Node would give this answer by itself, uncounted.
    listener.on('checkExpectation', (request: IncomingMessage, response: ServerResponse) => {
      count(request, response);
      response.writeHead(417).end();
    });
  }

  get sockets(): Socket[] {
    return [...this.#open.keys()];
  }

  /** True once for each connection: the caller of its first request pays for it. */
  takeBill(socket: Socket): boolean {
    const connection = this.#open.get(socket);
    // One that has closed already may have been paid for, which errs against a client that hangs up.
    if (!connection) return true;
    if (connection.isPaid) return false;
    return (connection.isPaid = true);
  }

  /** Until this answer has left, its connection is not closed to make room. */
  keep(response: ServerResponse): void {
    const { socket } = response.req;
    const connection = this.#open.get(socket);
    if (!connection) return;
    connection.admitted += 1;
    this.#spare.delete(socket);
    response.once('close', () => {
      connection.admitted -= 1;
      if (connection.admitted === 0 && !socket.destroyed) this.#spare.add(socket);
    });
  }

  /** Refusing new connections instead would let whoever holds the old ones shut everybody out. */
  #add(socket: Socket): void {
    for (const oldest of this.#spare) {
      if (this.#spare.size < maxSpareConnections) break;
      this.#spare.delete(oldest);
      oldest.destroy();
    }
    const connection: Connection = { admitted: 0, isPaid: false, pipelined: new Set() };
    this.#open.set(socket, connection);
    this.#spare.add(socket);
    socket.once('close', () => {
      this.#open.delete(socket);
      this.#spare.delete(socket);
      this.#pipelinedCount -= connection.pipelined.size;
      // Node tells only the answer at the front that its connection has gone.
      for (const response of connection.pipelined) response.emit('close');
      connection.pipelined.clear();
    });
  }

  /** A refusal would wait in the same line and take as much memory, so past the bound the connection is closed. */
  #queue(socket: Socket, response: ServerResponse): void {
    const connection = this.#open.get(socket);
    if (!connection || socket.destroyed) return;
    if (this.#pipelinedCount >= maxPipelinedRequests) {
      stopParsing(socket);
      socket.destroy();
      return;
    }
    this.#pipelinedCount += 1;
    connection.pipelined.add(response);
    response.once('socket', () => {
      if (connection.pipelined.delete(response)) this.#pipelinedCount -= 1;
    });
  }
}

/**
 * Node parses all that it has read from a socket, destroyed or not, and one read can hold thousands of requests.
 * It has no public way to stop. To its parser, 2 means that the rest is not HTTP, as after an upgrade.
 */
function stopParsing(socket: Socket): void {
  (socket as Socket & { parser: { onIncoming: () => number } }).parser.onIncoming = () => 2;
}
