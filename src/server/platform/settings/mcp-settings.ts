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

/** `URL.origin` is "null" for an extension's scheme, so the origin is put together here. */
function originOf(text: string): string | undefined {
  const url = URL.parse(text);
  if (!url?.host || url.host.includes('*')) return undefined;
  const origin = `${url.protocol}//${url.host}`;
  return url.href === origin || url.href === `${origin}/` ? origin : undefined;
}
