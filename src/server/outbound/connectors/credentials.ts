import type { Connector, ConnectorAuth, OAuthClient } from '../../../core/contract/connector.js';
import { numberIn } from '../../../core/values/decimal.js';
import { isJsonObject, type JsonObject } from '../../../core/values/json.js';
import type { Addresses, Route } from './addresses.js';
import { failureOf, readJson } from './classify.js';
import type { Delivery } from './delivery.js';
import type { OutboundRequest } from './egress.js';
import { basicCredentials } from './scrub.js';
import type { Secrets } from './secrets.js';

/** For a token whose issuer does not say how long it lasts. */
const defaultTokenSeconds = 300;
/** A token is replaced this long before it expires, or half-way through a shorter life. */
const renewalMarginMs = 60_000;

type Failure = Extract<Delivery, { kind: 'refused' | 'not_sent' }>;

/** What every request of one attempt has in common. */
export interface Target extends Route {
  readonly headers: OutboundRequest['headers'];
  /** On the clock of `performance.now()`. */
  readonly deadlineMs: number;
  /** Present with an OAuth token. After it, the next target has a new one. */
  readonly dropToken?: () => void;
}

interface Token {
  readonly value: Promise<string | Failure>;
  renewAtMs: number;
}

/** Gives a connector's address with its headers and credentials, if the operator allows both. */
export class Credentials {
  readonly #tokens = new Map<string, Token>();

  constructor(
    private readonly addresses: Addresses,
    private readonly secrets: Secrets,
  ) {}

  async targetOf(connector: Connector, deadlineMs: number): Promise<Target | Failure> {
    const route = this.addresses.routeOf(connector);
    if (!route) return { kind: 'refused', cause: 'no_address' };
    if (!route.egress.allows(route.url.origin)) return { kind: 'refused', cause: 'egress' };
    const { auth } = connector;
    const fixed = Object.fromEntries(
      [...connector.headers].map(([name, text]) => [name.toLowerCase(), text]),
    );
    if (!auth) return { ...route, deadlineMs, headers: fixed };
    // With OAuth too, since the token is worth as much as the secret.
    const secret = this.secrets.valueFor(auth.secret, route.url.origin);
    if (secret === undefined) return { kind: 'refused', cause: 'secret' };
    const sending = (value: string): Target => ({
      ...route,
      deadlineMs,
      headers: { ...fixed, [auth.header.toLowerCase()]: headerValue(auth, value) },
    });
    if (!auth.oauth) return sending(secret);

    const issuer = this.addresses.tokenRouteOf(connector);
    if (!issuer) return { kind: 'refused', cause: 'no_address' };
    if (this.secrets.valueFor(auth.secret, issuer.url.origin) === undefined)
      return { kind: 'refused', cause: 'secret' };
    const key = JSON.stringify([connector.name, connector.timeoutMs, auth, issuer.url, route.url.origin]);
    let token = this.#tokens.get(key);
    if (!token || token.renewAtMs <= performance.now()) {
      const asked = requestToken(issuer, auth.oauth, secret, deadlineMs);
      token = this.#keep(key, asked, route.url.origin);
    }
    const value = await token.value;
    if (typeof value !== 'string') return value;
    const used = token;
    return { ...sending(value), dropToken: () => (used.renewAtMs = 0) };
  }

  /** Calls that come while a token is being fetched share it. */
  #keep(key: string, asked: ReturnType<typeof requestToken>, origin: string): Token {
    const askedAtMs = performance.now();
    const token: Token = {
      renewAtMs: Infinity,
      value: asked.then((issued) => {
        token.renewAtMs = 0;
        if ('kind' in issued) return issued;
        token.renewAtMs = askedAtMs + Math.max(issued.lifeMs - renewalMarginMs, issued.lifeMs / 2);
        this.secrets.remember(key, issued.value, origin);
        return issued.value;
      }),
    };
    this.#tokens.set(key, token);
    return token;
  }
}

function headerValue({ scheme }: ConnectorAuth, secret: string): string {
  if (scheme === 'raw') return secret;
  return scheme === 'bearer' ? `Bearer ${secret}` : `Basic ${basicCredentials(secret)}`;
}

/** RFC 6749, section 4.4. The issuer's words are never passed on, and whatever goes wrong, the call was not sent. */
async function requestToken(
  { url, egress }: Route,
  { scope, audience, clientAuth }: OAuthClient,
  secret: string,
  deadlineMs: number,
): Promise<{ value: string; lifeMs: number } | Failure> {
  const [, id, password] = /^([^:]+):(.+)$/.exec(secret) ?? [];
  if (id === undefined || password === undefined) return { kind: 'refused', cause: 'secret' };
  const form = new URLSearchParams({
    grant_type: 'client_credentials',
    ...(scope && { scope }),
    ...(audience && { audience }),
    ...(clientAuth === 'body' && { client_id: id, client_secret: password }),
  });
  const basic = basicCredentials(`${encodeURIComponent(id)}:${encodeURIComponent(password)}`);
  const answer = await egress.request({
    url,
    method: 'POST',
    headers: {
      accept: 'application/json',
      'content-type': 'application/x-www-form-urlencoded',
      ...(clientAuth === 'basic' && { authorization: `Basic ${basic}` }),
    },
    body: form.toString(),
    timeoutMs: deadlineMs - performance.now(),
  });
  if (answer.kind === 'refused') return answer;
  const failure = answer.kind === 'answered' ? failureOf(answer) : answer;
  if (failure?.kind === 'refused') return { kind: 'refused', cause: 'oauth' };
  if (failure || answer.kind !== 'answered') {
    const retryAfterMs = failure && 'retryAfterMs' in failure ? failure.retryAfterMs : undefined;
    return { kind: 'not_sent', cause: 'oauth', retryAfterMs };
  }
  const json = readJson(answer.body);
  const { access_token: value, expires_in: seconds }: JsonObject = isJsonObject(json) ? json : {};
  if (typeof value !== 'string' || !/^[!-~]+$/.test(value)) return { kind: 'not_sent', cause: 'oauth' };
  return { value, lifeMs: Number(numberIn(seconds) ?? defaultTokenSeconds) * 1000 };
}
