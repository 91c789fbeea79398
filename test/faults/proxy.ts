import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** One connection, caught with a packet that the server has not seen. Nothing passes until a method says so. */
export interface Caught {
  readonly packet: Buffer;
  /** Delivers the packet, and lets the connection go on. */
  pass(): void;
  /** Delivers the packet, and keeps the server's answer, up to `text`, from the replica. */
  swallowAnswer(text: string): Promise<void>;
  /** Delivers these bytes and no more. Both ends stay open. */
  deliver(bytes: Buffer): void;
  cut(): void;
}

export type Proxy = Awaited<ReturnType<typeof startProxy>>;

/** Stands between one replica and the socket of its PostgreSQL. */
export async function startProxy(socketPath: string) {
  const sockets = new Set<Socket>();
  let trap: { texts: string[]; spring: (caught: Caught) => void } | undefined;

  const listener = createServer({ noDelay: true }, (replica) => {
    const server = connect(socketPath);
    let isCaught = false;
    const cut = () => {
      replica.destroy();
      server.destroy();
    };
    for (const socket of [replica, server]) {
      sockets.add(socket);
      socket.on('error', () => undefined);
      socket.on('close', () => {
        sockets.delete(socket);
        if (isCaught) return;
        // What is already on its way still arrives, as on a real network.
        replica.end();
        server.end();
      });
    }
    server.on('data', (packet) => isCaught || replica.write(packet));
    replica.on('data', (packet: Buffer) => {
      if (isCaught) return;
      if (!trap?.texts.every((text) => packet.includes(text))) return void server.write(packet);
      isCaught = true;
      trap.spring({
        packet,
        cut,
        deliver: (bytes) => void server.write(bytes),
        pass() {
          isCaught = false;
          server.write(packet);
        },
        swallowAnswer: (text) =>
          new Promise((resolve) => {
            let answer = '';
            server.on('data', (part) => {
              if ((answer += part.toString('latin1')).includes(text)) resolve();
            });
            server.write(packet);
          }),
      });
      trap = undefined;
    });
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');

  return {
    port: (listener.address() as AddressInfo).port,
    /** Catches the next packet from the replica that holds all of these. */
    catch: (...texts: string[]) => new Promise<Caught>((spring) => (trap = { texts, spring })),
    async close() {
      const closed = once(listener.close(), 'close');
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
