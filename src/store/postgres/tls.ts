/** `sslmode` as libpq reads it. The driver takes every mode for `verify-full`, and never tries a second way. */
import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { CountersignError } from '../../core/error.js';

/** `false` is a connection without TLS. */
export type Tls = ConnectionOptions | false;

const parameters = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey'] as const;

/** The ways to connect, in the order in which to try them. It takes what it has read out of `url`. */
export function takeTlsChoices(setting: string, url: URL): Tls[] {
  const { searchParams } = url;
  const [given, root, cert, key] = parameters.map(
    (name) => searchParams.get(name) ?? process.env[`PG${name.toUpperCase()}`],
  );
  // `ssl` is the driver's own word, and `no-verify` its own mode.
  const ssl = searchParams.get('ssl');
  const mustVerify = root === 'system' || ssl === 'true' || ssl === '1';
  const mode = given ?? (mustVerify ? 'verify-full' : ssl === 'no-verify' ? ssl : 'prefer');
  for (const name of [...parameters, 'ssl', 'uselibpqcompat']) searchParams.delete(name);
  const isSocket = /^(\/|%2f)/i.test(searchParams.get('host') ?? url.hostname);
  if (mode === 'disable' || isSocket) return [false];

  const read = (path: string | undefined): Buffer | undefined => (path ? readFileSync(path) : undefined);
  const files = { ca: root === 'system' ? undefined : read(root), cert: read(cert), key: read(key) };
  const unverified = { ...files, rejectUnauthorized: false };
  const verified = { ...files, rejectUnauthorized: true };
  // A public authority signs for anybody, so with those the host's name is always checked.
  const signed = files.ca ? { ...verified, checkServerIdentity: () => undefined } : verified;
  const encrypted = root ? signed : unverified;
  const choices = new Map<string, Tls[]>([
    ['allow', [false, encrypted]],
    ['prefer', [encrypted, false]],
    ['require', [encrypted]],
    ['no-verify', [unverified]],
    ['verify-ca', [signed]],
    ['verify-full', [verified]],
  ]).get(mode);
  if (choices) return choices;
  throw new CountersignError(
    'invalid_database_url',
    `The sslmode of ${setting} must be disable, allow, prefer, require, verify-ca or verify-full.`,
  );
}

/** The server has answered that it has no TLS. The driver gives this no code. */
export function lacksTls(error: unknown): boolean {
  return error instanceof Error && error.message === 'The server does not support SSL connections';
}

/** What to set, if the connection failed over TLS or for want of it. */
export function tlsAdvice(error: Error): string | undefined {
  if (lacksTls(error))
    return 'Turn TLS on in the server, or on a network that you trust, set sslmode=disable.';
  const { code = '' } = error as NodeJS.ErrnoException;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return "Use the host name that is in the certificate, or set sslmode=verify-ca with your own authority's sslrootcert.";
  if (/CERT|^UNABLE_TO_VERIFY/.test(code))
    return "Set sslrootcert to the file of the authority that signed the server's certificate. With none, sslmode=require encrypts and does not check it.";
  if (/no encryption$|(SSL|TLS) required/i.test(error.message))
    return 'If the server takes only TLS, set sslmode=verify-full or sslmode=require.';
  return undefined;
}
