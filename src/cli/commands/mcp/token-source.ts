import { readFile } from 'node:fs/promises';
import { CountersignError } from '../../../core/error.js';
import { hasLocalKey } from '../../../server/platform/identity/local-key.js';
import { isLoopback } from '../../../server/platform/identity/loopback.js';
import { localTokens } from '../../connect.js';

const localLifetimeSeconds = 600;

/** Asked before each request. */
export type TokenSource = () => Promise<string>;

export interface TokenOptions {
  readonly tokenFile?: string;
  readonly sub?: string;
  readonly role?: readonly string[];
  readonly agent?: string;
  readonly tenant?: string;
  readonly claim?: ReadonlyMap<string, string>;
  readonly data: string;
}

/** An option goes before `COUNTERSIGN_TOKEN`. */
export function tokenSource(url: URL, options: TokenOptions, env: NodeJS.ProcessEnv): TokenSource {
  const { tokenFile, sub, role, agent, claim, tenant } = options;
  if (tokenFile !== undefined) return () => readToken(tokenFile);
  if (sub ?? role ?? agent ?? claim ?? tenant) return signedTokens(url, options, env);
  if (!env.COUNTERSIGN_TOKEN?.trim()) {
    throw usage(
      'Give a token in COUNTERSIGN_TOKEN or with --token-file, or have one signed with --sub and --role.',
    );
  }
  const token = bareToken(env.COUNTERSIGN_TOKEN, 'COUNTERSIGN_TOKEN');
  return () => Promise.resolve(token);
}

async function readToken(path: string): Promise<string> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    throw usage(`The token file cannot be read (${String((error as NodeJS.ErrnoException).code)}).`);
  });
  return bareToken(text, 'The token file');
}

/** fetch would quote a malformed header, token and all, in its error. */
function bareToken(text: string, where: string): string {
  const token = text.trim().replace(/^bearer +/i, '');
  if (!/^[\w.-]+$/.test(token)) throw usage(`${where} must hold one JWT, as UTF-8 text.`);
  return token;
}

function signedTokens(url: URL, options: TokenOptions, env: NodeJS.ProcessEnv): TokenSource {
  const { sub: subject, role: roles, agent, claim: claims, tenant, data } = options;
  if (subject === undefined || roles === undefined) throw usage('A local token needs both --sub and --role.');
  if (env.COUNTERSIGN_ISSUER?.trim())
    throw usage('COUNTERSIGN_ISSUER is set, so a local token would be refused.');
  if (!isLoopback(url))
    throw usage('A local token is signed only for a service on loopback. Use --token-file.');
  const token = localTokens(data, {
    subject,
    roles,
    agent,
    claims,
    tenant,
    lifetimeSeconds: localLifetimeSeconds,
  });
  return async () => {
    if (hasLocalKey(data)) return token();
    throw usage(`There is no local key in ${data}. Give the service's data folder, in full, with --data.`);
  };
}

function usage(message: string): CountersignError {
  return new CountersignError('usage', message);
}
