import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';

const resource = 'urn:example:countersign';

/** A real OpenID provider with one public client, and a login form that asks only for a name. */
export async function startIdentityProvider(roles: Record<string, string[]>) {
  let provider: Provider;
  const requests: URL[] = [];
  const server = createServer((request, response) => {
    const address = new URL(request.url ?? '', url);
    requests.push(address);
    void (address.pathname.startsWith('/interaction/')
      ? interact(address.searchParams, request, response)
      : provider.callback()(request, response));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  async function interact(form: URLSearchParams, request: IncomingMessage, response: ServerResponse) {
    const accountId = form.get('name');
    if (accountId === null) {
      const page = '<form><label>Name <input name="name"></label><button>Log in</button></form>';
      response.setHeader('content-type', 'text/html').end(page);
    } else if (accountId in roles) {
      const grant = new provider.Grant({ accountId, clientId: 'console' });
      grant.addOIDCScope('openid profile');
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      await provider.interactionFinished(request, response, result);
    } else {
      const refusal = { error: 'access_denied', error_description: 'No such person.' };
      await provider.interactionFinished(request, response, refusal);
    }
  }

  return {
    url,
    requests,
    env: {
      COUNTERSIGN_ISSUER: url,
      COUNTERSIGN_AUDIENCE: 'countersign',
      COUNTERSIGN_HUMAN_CLIENTS: 'console',
      COUNTERSIGN_CONSOLE_PARAMETERS: `resource=${resource}`,
    },
    /** The console's address is known only once its service has started. */
    register(serviceUrl: string) {
      const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
      provider = new Provider(url, {
        jwks: { keys: [key] },
        clients: [
          {
            client_id: 'console',
            token_endpoint_auth_method: 'none',
            redirect_uris: [`${serviceUrl}/console/callback`],
          },
          {
            client_id: 'machine',
            client_secret: 'test',
            grant_types: ['client_credentials'],
            response_types: [],
          },
        ],
        clientBasedCORS: (_context, origin) => origin === serviceUrl,
        findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
        extraTokenClaims: (_context, token) => ({
          roles: roles['accountId' in token ? token.accountId : 'machine'],
        }),
        ttl: {
          AccessToken: 600,
          ClientCredentials: 600,
          Grant: 600,
          IdToken: 600,
          Interaction: 600,
          Session: 600,
        },
        features: {
          devInteractions: { enabled: false },
          clientCredentials: { enabled: true },
          resourceIndicators: {
            enabled: true,
            getResourceServerInfo: () => ({ scope: '', accessTokenFormat: 'jwt', audience: 'countersign' }),
          },
        },
      });
    },
    async machineToken() {
      const response = await fetch(`${url}/token`, {
        method: 'POST',
        headers: { authorization: `Basic ${btoa('machine:test')}` },
        body: new URLSearchParams({ grant_type: 'client_credentials', resource }),
      });
      return ((await response.json()) as { access_token: string }).access_token;
    },
    close: () => server.close().closeAllConnections(),
  };
}
