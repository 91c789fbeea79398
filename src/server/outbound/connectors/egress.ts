import { lookup, type LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { Agent } from 'undici';
import { version } from '../../platform/version.js';
import { mayConnectTo } from '../../platform/settings/address-rules.js';
import { AddressRefused, exchange, type Exchange, type OutboundRequest } from './exchange.js';
import type { EgressSettings } from '../../platform/settings/outbound-settings.js';

export type { Answered, Exchange, OutboundRequest } from './exchange.js';

/** Loopback and private networks. Not link-local addresses, where clouds serve a machine's credentials. */
const ownNetworks = [
  '127.0.0.0/8',
  '::1/128',
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '100.64.0.0/10',
  'fc00::/7',
];

/** The only way out for connectors and webhooks. It uses no proxy, follows no redirect and repeats nothing. */
export class Egress {
  readonly #origins: ReadonlySet<string>;
  readonly #ranges: readonly string[];
  readonly #agent: Agent;
  readonly #narrow = new Map<string, Egress>();

  constructor({ origins, ranges }: EgressSettings) {
    this.#origins = new Set(origins);
    this.#ranges = ranges;
    this.#agent = new Agent({ connect: { lookup: guardedLookup(ranges) } });
  }

  allows(origin: string): boolean {
    return this.#origins.has(origin);
  }

  /** A way out to one origin that the operator has set, which may be in their own network. */
  toward(origin: string): Egress {
    const egress =
      this.#narrow.get(origin) ??
      new Egress({ origins: [origin], ranges: [...this.#ranges, ...ownNetworks] });
    this.#narrow.set(origin, egress);
    return egress;
  }

  /** Never rejects, and settles within `timeoutMs`. */
  request(request: OutboundRequest): Promise<Exchange> {
    if (!this.allows(request.url.origin)) return Promise.resolve({ kind: 'refused', cause: 'egress' });
    const named = Object.entries(request.headers).map(
      ([name, value]) => [name.toLowerCase(), value] as const,
    );
    const headers: Record<string, string> = {
      'user-agent': `countersign/${version}`,
      ...Object.fromEntries(named),
      // Nothing is ever decompressed, so the cap on an answer's bytes is a cap on memory.
      'accept-encoding': 'identity',
      // Another name here could reach another site behind the same address.
      host: request.url.host,
    };
    return exchange(this.#agent, { ...request, headers });
  }

  /** Cuts the requests that are under way. */
  async close(): Promise<void> {
    await Promise.all([this.#agent.destroy(), ...[...this.#narrow.values()].map((egress) => egress.close())]);
  }
}

/**
 * The socket connects to what this returns, so a name cannot change its address after the check.
 * A host that is an address is not looked up: the operator listed it with the origin.
 */
function guardedLookup(ranges: readonly string[]): LookupFunction {
  // Node looks up only two names at once. Shared, the lookups of a name that hangs take just one of those places.
  const waiting = new Map<string, ((error: Error | null, addresses: LookupAddress[]) => void)[]>();
  return (hostname, options, callback) => {
    const listeners = waiting.get(hostname) ?? [];
    waiting.set(hostname, listeners);
    listeners.push((error, addresses) => {
      const allowed = error ? [] : addresses.filter(({ address }) => mayConnectTo(address, ranges));
      const [first] = allowed;
      if (!first) callback(error ?? new AddressRefused(), []);
      else if (options.all) callback(null, allowed);
      else callback(null, first.address, first.family);
    });
    if (listeners.length > 1) return;
    lookup(hostname, { ...options, all: true }, (error, addresses) => {
      waiting.delete(hostname);
      for (const listener of listeners) listener(error, addresses);
    });
  };
}
