import { userInfo } from 'node:os';
import { ApiClient, RequestError } from '../client/api-client.js';
import { CountersignError } from '../core/error.js';
import type { LocalToken, signLocalToken } from '../server/platform/identity/local-token.js';
import type { Me } from '../server/api/console/me.controller.js';
import { commandSubject, isLoopback } from '../server/platform/identity/loopback.js';
import { type ServiceOptions, type WantedRole, serviceUrl } from './options.js';
import { visible } from './terminal.js';

const requestTimeoutMs = 60_000;
const ownTokenLifetimeSeconds = 600;
const renewalMarginMs = 60_000;

/** A client for a command: it does not retry, and its errors are safe to print. Their `problem` is not. */
export async function connect(
  options: ServiceOptions & { readonly isImpersonal?: true },
  timeoutMs = requestTimeoutMs,
): Promise<ApiClient> {
  const url = serviceUrl(options.url);
  const token = options.token?.trim().replace(/^bearer +/i, '') ?? '';
  // fetch would quote a malformed header, token and all, in its error.
  if (!/^[\w.-]*$/.test(token)) throw new CountersignError('usage', 'The token is not a JWT.');
  const address = url.origin + url.pathname.replace(/\/$/, '');
  if (token && options.tenant !== undefined)
    throw new CountersignError('usage', 'A token names its own tenant, so leave out --tenant or the token.');
  if (token) return clientOf(address, token, timeoutMs);
  const { role, data, tenant } = options;
  const signed = async (roles: readonly string[], subject = commandSubject): Promise<ApiClient> =>
    clientOf(address, await ownTokens(url, data, { subject, roles, tenant }), timeoutMs);
  const subject = options.isImpersonal ? commandSubject : personalSubject();
  if (typeof role === 'string') return signed([role], subject);
  // If this fails, so will the command's own request, which then says why.
  const me = await (await signed([])).request<Me>('GET', '/v1/me').catch(() => undefined);
  return signed(rolesFor(role, me?.local_roles ?? []), subject);
}

/** The log should say who ran the command. The prefix keeps their login name from passing for one of the contract's users. */
export function personalSubject(): string {
  try {
    return `${commandSubject}:${process.env.SUDO_USER ?? userInfo().username}`;
  } catch {
    // A container may run as a user id that has no name.
    return commandSubject;
  }
}

/** The usual role, and those that hold what it lacks. A token's roles count only if they are of one kind. */
function rolesFor({ usual, grants }: WantedRole, declared: NonNullable<Me['local_roles']>): string[] {
  const roles = declared.toSorted((a, b) => Number(b.name === usual) - Number(a.name === usual));
  if (grants === 'approver') {
    const people = roles.filter(({ kind }) => kind === 'human').map(({ name }) => name);
    return people.length > 0 ? people : [usual];
  }
  const choices = [...new Set(roles.map(({ kind }) => kind))].map((kind) => {
    const holders = roles.filter((role) => role.kind === kind);
    const whole = holders.find((role) => grants.every((grant) => role.grants.includes(grant)));
    return grants.flatMap(
      (grant) => (whole ?? holders.find((role) => role.grants.includes(grant)))?.name ?? [],
    );
  });
  const [best = []] = choices.sort((a, b) => b.length - a.length);
  return best.length === 0 ? [usual] : [...new Set(best)];
}

function clientOf(address: string, token: string | (() => Promise<string>), timeoutMs: number): ApiClient {
  return new ApiClient({
    url: address,
    token,
    retries: 0,
    timeoutMs,
    parse: JSON.parse,
    mapError: (error) => forTerminal(error, address),
  });
}

/** Gives a token signed with the local key, and signs another shortly before that one runs out. */
export function localTokens(
  dataDir: string,
  request: Parameters<typeof signLocalToken>[1],
): () => Promise<string> {
  let current: LocalToken | undefined;
  return async () => {
    if (!current || current.expiresAt.getTime() - Date.now() < renewalMarginMs) {
      const { signLocalToken } = await import('../server/platform/identity/local-token.js');
      current = await signLocalToken(dataDir, request);
    }
    return current.token;
  };
}

/** Only for loopback: a mistyped or hostile address must not be handed a token that nobody asked to send. */
async function ownTokens(
  url: URL,
  data: string,
  holder: { subject: string; roles: readonly string[]; tenant?: string },
): Promise<() => Promise<string>> {
  const noToken = (reason: string): CountersignError =>
    new CountersignError('token_required', `Give a token with --token or COUNTERSIGN_TOKEN: ${reason}.`);
  if (process.env.COUNTERSIGN_ISSUER?.trim())
    throw noToken('COUNTERSIGN_ISSUER is set, so the local key is not accepted');
  if (!isLoopback(url)) throw noToken('the local key is used unasked only for a service on loopback');
  const { hasLocalKey } = await import('../server/platform/identity/local-key.js');
  if (!hasLocalKey(data)) throw noToken(`there is no local key in ${data} (see --data)`);
  return localTokens(data, {
    ...holder,
    lifetimeSeconds: ownTokenLifetimeSeconds,
  });
}

function forTerminal({ code, message, status, problem, cause }: RequestError, address: string): Error {
  if (status === undefined) {
    const reason = cause instanceof Error && cause.cause instanceof Error ? cause.cause : cause;
    return new CountersignError(
      'service_unreachable',
      `No answer from ${address} (${String(reason)}). Start the service with \`countersign serve\`, or give its address with --url.`,
    );
  }
  const detail = problem ? visible(message) : 'Is Countersign at that address?';
  return new RequestError(visible(code), `${address} answered ${status}. ${detail}`, { status, problem });
}
