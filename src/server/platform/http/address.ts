import { once } from 'node:events';
import { createServer, isIPv6, type AddressInfo } from 'node:net';
import { CountersignError } from '../../../core/error.js';

const loopbackByWildcard = new Map([
  ['0.0.0.0', '127.0.0.1'],
  ['::', '::1'],
]);

/** Lets a start that cannot listen fail before it has touched the database or changed the active contract. */
export async function checkAddressIsFree(host: string, port: number): Promise<void> {
  const probe = createServer((socket) => socket.destroy()).listen({ host, port });
  try {
    await once(probe, 'listening');
  } catch (error) {
    throw listenError(error, host, port);
  }
  await once(probe.close(), 'close');
}

export function listenError(error: unknown, host: string, port: number): unknown {
  const where = `Port ${String(port)} on ${host}`;
  switch ((error as NodeJS.ErrnoException).code) {
    case 'EADDRINUSE':
      return new CountersignError(
        'port_in_use',
        `${where} is already in use. Stop what is listening there, or choose another with --port.`,
      );
    case 'EACCES':
      return new CountersignError('port_forbidden', `${where} needs privileges. Choose another with --port.`);
    case 'EADDRNOTAVAIL':
    case 'EAFNOSUPPORT':
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return new CountersignError('invalid_host', `${host} is not an address of this machine. Check --host.`);
    default:
      return error;
  }
}

/** A URL that reaches the listener from this machine. */
export function urlOf({ address, port }: AddressInfo): string {
  const host = loopbackByWildcard.get(address) ?? address;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${String(port)}`;
}
