import { CountersignError } from '../../../core/error.js';

/** `COUNTERSIGN_PUBLIC_URL`: the origin at which people and clients reach the service. */
export function readPublicUrl(text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const origin = originOf(text);
  if (origin !== undefined && /^https?:/.test(origin)) return origin;
  throw new CountersignError(
    'invalid_setting',
    'COUNTERSIGN_PUBLIC_URL must look like https://countersign.example.com, with no path.',
  );
}

/** `COUNTERSIGN_MCP_ORIGINS`: the web pages and browser extensions that may call /mcp. */
export function readMcpOrigins(text: string | undefined): string[] | undefined {
  return text?.match(/[^\s,]+/g)?.map((entry) => {
    const origin = originOf(entry);
    if (origin !== undefined) return origin;
    throw new CountersignError(
      'invalid_setting',
      'COUNTERSIGN_MCP_ORIGINS must list origins such as https://chat.example.com, with no path or wildcard.',
    );
  });
}

/** What MCP clients are told about getting a token. */
export interface McpOAuthSettings {
  readonly scopes?: readonly string[];
  /** Absent: the tokens' issuer. */
  readonly authorizationServer?: string;
}

export function readMcpOAuth(
  read: (name: string) => string | undefined,
  hasProvider: boolean,
): McpOAuthSettings {
  const scopes = read('COUNTERSIGN_MCP_SCOPES')?.match(/[^\s,]+/g) ?? undefined;
  const authorizationServer = read('COUNTERSIGN_MCP_AUTHORIZATION_SERVER');
  if (!hasProvider && (scopes ?? authorizationServer)) {
    throw new CountersignError(
      'invalid_setting',
      'COUNTERSIGN_MCP_SCOPES and COUNTERSIGN_MCP_AUTHORIZATION_SERVER need COUNTERSIGN_ISSUER.',
    );
  }
  // RFC 6749's characters, which can stand between quotes in a header.
  if (scopes?.some((scope) => /[^!#-[\]-~]/.test(scope))) {
    throw new CountersignError(
      'invalid_setting',
      'COUNTERSIGN_MCP_SCOPES must list scopes in ASCII, with no quotes or backslashes.',
    );
  }
  if (authorizationServer && !/^https?:$/.test(URL.parse(authorizationServer)?.protocol ?? '')) {
    throw new CountersignError(
      'invalid_setting',
      'COUNTERSIGN_MCP_AUTHORIZATION_SERVER must look like https://login.example.com/tenant.',
    );
  }
  return { scopes, authorizationServer };
}

/** `URL.origin` is "null" for an extension's scheme, so the origin is put together here. */
function originOf(text: string): string | undefined {
  const url = URL.parse(text);
  if (!url?.host || url.host.includes('*')) return undefined;
  const origin = `${url.protocol}//${url.host}`;
  return url.href === origin || url.href === `${origin}/` ? origin : undefined;
}
