import { isIPv4 } from 'node:net';

/** `URL` has already normalised other spellings of these addresses, such as `127.1`. */
export function isLoopback({ hostname }: URL): boolean {
  return (
    hostname === 'localhost' || hostname === '[::1]' || (isIPv4(hostname) && hostname.startsWith('127.'))
  );
}

/** The subject of the tokens that commands sign for themselves, for a service on loopback. */
export const commandSubject = 'countersign-cli';
