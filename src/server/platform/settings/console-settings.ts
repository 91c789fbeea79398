import { CountersignError } from '../../../core/error.js';

/** The console sets these itself, and its safety rests on them. */
const reservedParameters = /^(client_.*|code.*|grant_type|redirect_uri|request.*|response_.*|scope|state)$/;

/** How the console asks the identity provider for a token. */
export interface ConsoleClient {
  readonly clientId: string;
  readonly scope: string;
  readonly parameters: Readonly<Record<string, string>>;
}

/** Undefined if there is no provider, or nothing says which of its clients the console is. */
export function readConsoleClient(
  read: (name: string) => string | undefined,
  { provider, humanClients }: { readonly provider?: object; readonly humanClients: readonly string[] },
): ConsoleClient | undefined {
  const named = read('COUNTERSIGN_CONSOLE_CLIENT_ID');
  if (named !== undefined && !provider)
    throw invalid('COUNTERSIGN_CONSOLE_CLIENT_ID needs COUNTERSIGN_ISSUER.');
  if (named !== undefined && !humanClients.includes(named)) {
    throw invalid(
      'COUNTERSIGN_CONSOLE_CLIENT_ID must be among COUNTERSIGN_HUMAN_CLIENTS, or those who sign in would not count as people.',
    );
  }
  const parameters = Object.fromEntries(new URLSearchParams(read('COUNTERSIGN_CONSOLE_PARAMETERS')));
  const reserved = Object.keys(parameters).find((name) => reservedParameters.test(name));
  if (reserved) throw invalid(`COUNTERSIGN_CONSOLE_PARAMETERS cannot set "${reserved}".`);
  const clientId = named ?? (humanClients.length === 1 ? humanClients[0] : undefined);
  if (!provider || clientId === undefined) return undefined;
  return { clientId, scope: read('COUNTERSIGN_CONSOLE_SCOPE') ?? 'openid profile', parameters };
}

function invalid(message: string): CountersignError {
  return new CountersignError('invalid_setting', message);
}
