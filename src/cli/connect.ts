import { Option, type Command } from 'commander';
import { CountersignError } from '../core/error.js';
import type { Page } from '../server/platform/page.js';
import { isLoopback } from '../server/platform/identity/loopback.js';
import { parseJson } from '../core/values/parse.js';
import { defaultDataDir } from '../store/data-dir.js';
import { visible } from './terminal.js';

export const defaultUrl = 'http://127.0.0.1:8787';
const requestTimeoutMs = 60_000;
const ownTokenLifetimeSeconds = 600;

export interface ServiceOptions {
  readonly url: string;
  readonly token?: string;
  readonly role: string;
  readonly data: string;
}

export function dataOption(): Option {
  return new Option('--data <dir>', "the service's data folder, which holds the local key").default(
    defaultDataDir,
  );
}

export function urlOption(): Option {
  return new Option('--url <url>', 'the service').env('COUNTERSIGN_URL').default(defaultUrl);
}

/** Adds the options that `connect` reads. */
export function withServiceOptions(command: Command, defaultRole: string): Command {
  return command
    .addOption(urlOption())
    .addOption(
      new Option('--token <jwt>', 'a token; without one, a short one is signed with the local key').env(
        'COUNTERSIGN_TOKEN',
      ),
    )
    .option('--role <role>', 'the role of a token signed with the local key', defaultRole)
    .addOption(dataOption());
}

export async function connect(options: ServiceOptions): Promise<ServiceClient> {
  const url = URL.parse(options.url);
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password) {
    throw new CountersignError(
      'usage',
      '--url must be an address such as http://127.0.0.1:8787, with no password.',
    );
  }
  const token = options.token?.trim().replace(/^bearer +/i, '') ?? '';
  // fetch would quote a malformed header, token and all, in its error.
  if (!/^[\w.-]*$/.test(token)) throw new CountersignError('usage', 'The token is not a JWT.');
  return new ServiceClient(url, token || (await signOwnToken(url, options)));
}

export class ServiceRefusal extends CountersignError {
  constructor(
    /** As the service sent it, so not yet safe to print. */
    readonly problem: unknown,
    code: string,
    message: string,
  ) {
    super(code, message);
  }
}

export class ServiceClient {
  readonly #base: string;
  readonly #token: string;

  constructor(url: URL, token: string) {
    this.#base = url.origin + url.pathname.replace(/\/$/, '');
    this.#token = token;
  }

  /** All pages of a list, with exact numbers. */
  async everyItem(path: string): Promise<unknown[]> {
    const items: unknown[] = [];
    for (let query = ''; ;) {
      const page = (await this.request('GET', path + query, undefined, parseJson)) as Page<unknown>;
      items.push(...page.items);
      if (page.next_cursor === null) return items;
      query = `${path.includes('?') ? '&' : '?'}cursor=${encodeURIComponent(page.next_cursor)}`;
    }
  }

  /** `body` is JSON text. Any answer but a decision or 2xx with JSON is thrown, with the problem's code and detail. */
  async request(
    method: 'GET' | 'POST' | 'DELETE',
    path: string,
    body?: string,
    parse: (text: string) => unknown = JSON.parse,
  ): Promise<unknown> {
    const response = await this.#send(method, path, body, AbortSignal.timeout(requestTimeoutMs));
    return this.#read(response, parse);
  }

  /** The bytes of a long answer, as they arrive. It may take any time, so long as it does not fall silent. */
  async *download(path: string): AsyncGenerator<Uint8Array> {
    const response = await this.#send('GET', path);
    if (!response.ok) await this.#read(response, JSON.parse);
    try {
      yield* response.body ?? [];
    } catch {
      throw new CountersignError(
        'incomplete_answer',
        `The answer from ${this.#base} broke off, so the output is incomplete.`,
      );
    }
  }

  #send(method: string, path: string, body?: string, signal?: AbortSignal): Promise<Response> {
    return fetch(this.#base + path, {
      method,
      body,
      headers: {
        authorization: `Bearer ${this.#token}`,
        ...(body !== undefined && { 'content-type': 'application/json' }),
      },
      redirect: 'manual',
      signal,
    }).catch((error: unknown) => {
      const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
      throw new CountersignError(
        'service_unreachable',
        `No answer from ${this.#base} (${String(cause)}). Start the service with \`countersign serve\`, or give its address with --url.`,
      );
    });
  }

  async #read(response: Response, parse: (text: string) => unknown): Promise<unknown> {
    const answer: unknown = await response
      .text()
      .then(parse)
      .catch(() => undefined);
    if (response.ok && answer !== undefined) return answer;
    const { code, detail, outcome } = (answer ?? {}) as Record<string, unknown>;
    if (outcome === 'denied') return answer;
    throw new ServiceRefusal(
      answer,
      typeof code === 'string' ? visible(code) : 'unexpected_answer',
      `${this.#base} answered ${String(response.status)}. ${typeof detail === 'string' ? visible(detail) : 'Is Countersign at that address?'}`,
    );
  }
}

/** Only for loopback: a mistyped or hostile address must not be handed a token that nobody asked to send. */
async function signOwnToken(url: URL, options: ServiceOptions): Promise<string> {
  const noToken = (reason: string): CountersignError =>
    new CountersignError('token_required', `Give a token with --token or COUNTERSIGN_TOKEN: ${reason}.`);
  if (process.env.COUNTERSIGN_ISSUER?.trim())
    throw noToken('COUNTERSIGN_ISSUER is set, so the local key is not accepted');
  if (!isLoopback(url)) throw noToken('the local key is used unasked only for a service on loopback');
  const { hasLocalKey } = await import('../server/platform/identity/local-key.js');
  if (!hasLocalKey(options.data)) throw noToken(`there is no local key in ${options.data} (see --data)`);
  const { signLocalToken } = await import('../server/platform/identity/local-token.js');
  const request = {
    subject: 'countersign-cli',
    roles: [options.role],
    lifetimeSeconds: ownTokenLifetimeSeconds,
  };
  return (await signLocalToken(options.data, request)).token;
}
