import * as oauth from 'oauth4webapi';
import type { ProviderMethod } from '../../server/api/console/sign-in-method.js';
import { mustAskForCredentials } from './session.js';

const attemptKey = 'countersign.sign-in';
const exchangeTimeoutMs = 15_000;
const redirectUri = `${location.origin}/console/callback`;

interface Attempt {
  readonly method: ProviderMethod;
  readonly state: string;
  readonly verifier: string;
}

/** The authorization code flow with PKCE (RFC 7636), as a public client. */
export async function leaveForProvider(method: ProviderMethod): Promise<void> {
  if (!isSecureContext) throw new Error('Signing in needs HTTPS. Open the console at an https address.');
  const attempt = {
    method,
    state: oauth.generateRandomState(),
    verifier: oauth.generateRandomCodeVerifier(),
  };
  const url = new URL(method.provider.authorization_endpoint);
  const parameters = {
    ...method.parameters,
    ...(mustAskForCredentials.get() && { prompt: 'login' }),
    response_type: 'code',
    client_id: method.client_id,
    redirect_uri: redirectUri,
    scope: method.scope,
    state: attempt.state,
    code_challenge: await oauth.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: 'S256',
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  sessionStorage.setItem(attemptKey, JSON.stringify(attempt));
  location.assign(url);
}

/** The access token for the provider's answer, if it answers the attempt that this tab began. */
export async function exchangeCode(answer: URLSearchParams): Promise<string> {
  const attempt = JSON.parse(sessionStorage.getItem(attemptKey) ?? 'null') as Attempt | null;
  sessionStorage.removeItem(attemptKey);
  if (attempt?.state !== answer.get('state'))
    throw new Error('This sign-in was not started here. Start again.');
  const { provider, client_id, parameters } = attempt.method;
  const client = { client_id };
  try {
    const response = await oauth.authorizationCodeGrantRequest(
      provider,
      client,
      oauth.None(),
      oauth.validateAuthResponse(provider, client, answer, attempt.state),
      redirectUri,
      attempt.verifier,
      {
        additionalParameters: parameters,
        signal: AbortSignal.timeout(exchangeTimeoutMs),
        // eslint-disable-next-line @typescript-eslint/no-deprecated -- The service names plain HTTP only on loopback.
        [oauth.allowInsecureRequests]: true,
      },
    );
    const tokens = await oauth.processAuthorizationCodeResponse(provider, client, response);
    mustAskForCredentials.clear();
    return tokens.access_token;
  } catch (cause) {
    throw new Error(explain(cause), { cause });
  }
}

function explain(error: unknown): string {
  if (error instanceof oauth.AuthorizationResponseError || error instanceof oauth.ResponseBodyError) {
    return `The identity provider refused: ${error.error_description ?? error.error}`;
  }
  if (error instanceof DOMException && error.name === 'TimeoutError')
    return 'The identity provider did not answer in time. Try again in a moment.';
  if (error instanceof TypeError)
    return `The identity provider's token endpoint did not answer. It must allow requests from ${location.origin}.`;
  const response =
    error instanceof oauth.WWWAuthenticateChallengeError ? error.response : (error as Error).cause;
  if (response instanceof Response && !response.ok)
    return `The identity provider failed, with status ${response.status}. Try again in a moment, or tell whoever runs it.`;
  return 'The identity provider answered with something other than a valid token. Try again, or ask whoever set up the console to check its registration there.';
}
