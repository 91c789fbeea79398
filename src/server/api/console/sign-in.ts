import { discoverProvider, requireSecureUrl } from '../../platform/identity/discovery.js';
import type { Settings } from '../../platform/settings/settings.js';
import type { ContractStore } from '../../../store/contracts/contract-store.js';
import type { Logger } from '../../platform/telemetry/logger.js';
import type { ConsoleClient } from '../../platform/settings/console-settings.js';
import { redeemLink } from './one-time-link.js';
import type { ProviderMethod, SignInMethod } from './sign-in-method.js';

const discoveryLifetimeMs = 300_000;
/** Anyone can ask for the page, and must not be able to flood a provider that is down. */
const retryIntervalMs = 1000;

/** How people sign in: at the identity provider if there is one, and only otherwise by a link. */
export class SignIn {
  #discovery: { method: Promise<SignInMethod>; expiresAtMs: number } | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly dataDir: string,
    private readonly contracts: ContractStore,
    private readonly logger: Logger,
  ) {}

  async method(): Promise<SignInMethod> {
    const { identity, consoleClient } = this.settings;
    if (!identity.provider) {
      const roles = [...(await this.contracts.active()).roles.values()];
      return { method: 'link', roles: roles.filter(({ kind }) => kind === 'human').map(({ name }) => name) };
    }
    if (!consoleClient) {
      const reason =
        'Sign-in is not set up. Register the console with the identity provider, and name its client in COUNTERSIGN_HUMAN_CLIENTS and COUNTERSIGN_CONSOLE_CLIENT_ID.';
      return { method: 'none', reason };
    }
    if (!this.#discovery || this.#discovery.expiresAtMs <= Date.now()) {
      const discovery = {
        method: this.discover(identity.provider.issuer, consoleClient),
        expiresAtMs: Infinity,
      };
      void discovery.method.then(({ method }) => {
        discovery.expiresAtMs = Date.now() + (method === 'oidc' ? discoveryLifetimeMs : retryIntervalMs);
      });
      this.#discovery = discovery;
    }
    return this.#discovery.method;
  }

  /** The only other origin that the page may call. */
  async tokenOrigin(): Promise<string | undefined> {
    const found = this.settings.identity.provider && (await this.method());
    return found?.method === 'oidc' ? new URL(found.provider.token_endpoint).origin : undefined;
  }

  async redeem(secret: string): Promise<string | undefined> {
    return this.settings.identity.provider ? undefined : redeemLink(this.dataDir, secret);
  }

  private async discover(
    issuer: string,
    { clientId, scope, parameters }: ConsoleClient,
  ): Promise<SignInMethod> {
    try {
      requireSecureUrl(issuer, 'COUNTERSIGN_ISSUER');
      const found = (await discoverProvider(issuer)) as ProviderMethod['provider'];
      const endpoint = (name: 'authorization_endpoint' | 'token_endpoint'): string =>
        requireSecureUrl(found[name], `The provider's ${name}`).href;
      const provider = {
        issuer,
        authorization_endpoint: endpoint('authorization_endpoint'),
        token_endpoint: endpoint('token_endpoint'),
        authorization_response_iss_parameter_supported: found.authorization_response_iss_parameter_supported,
        id_token_signing_alg_values_supported: found.id_token_signing_alg_values_supported,
      };
      return { method: 'oidc', client_id: clientId, scope, parameters, provider };
    } catch (error) {
      this.logger.error(
        { issuer, reason: (error as Error).message },
        'cannot discover the identity provider',
      );
      return {
        method: 'none',
        reason: "The identity provider cannot be used just now. The service's log says why.",
      };
    }
  }
}
