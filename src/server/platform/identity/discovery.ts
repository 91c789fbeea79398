import { CountersignError } from '../../../core/error.js';
import { isLoopback } from './loopback.js';

const fetchTimeoutMs = 5000;

export async function discoverJwksUrl(issuer: string): Promise<URL> {
  const metadata = (await discoverProvider(issuer)) as { jwks_uri?: unknown };
  return requireSecureUrl(String(metadata.jwks_uri), "The provider's jwks_uri");
}

/** OpenID Connect Discovery, section 4. */
export async function discoverProvider(issuer: string): Promise<object> {
  const url = new URL(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
  const metadata = (await fetchDocument(url)) as { issuer?: unknown } | null;
  if (metadata?.issuer !== issuer) {
    throw new Error(
      `${url.href} names the issuer ${JSON.stringify(metadata?.issuer ?? null)}; COUNTERSIGN_ISSUER must be exactly that.`,
    );
  }
  return metadata;
}

/** Redirects are not followed, since one could lead to plain HTTP. */
export async function fetchDocument(url: URL): Promise<unknown> {
  const response = await fetch(url, {
    redirect: 'manual',
    signal: AbortSignal.timeout(fetchTimeoutMs),
  }).catch((error: unknown) => {
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    throw new Error(`${url.href} cannot be reached: ${String(cause)}`);
  });
  if (response.status !== 200) {
    await response.body?.cancel();
    throw new Error(`${url.href} answered ${String(response.status)}.`);
  }
  return response.json();
}

/** Whoever can alter the keys in transit can sign any token. */
export function requireSecureUrl(address: string, name: string): URL {
  const url = URL.parse(address);
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url))) return url;
  throw new CountersignError(
    'insecure_url',
    `${name} must be an https URL; plain HTTP is allowed only on loopback.`,
  );
}
