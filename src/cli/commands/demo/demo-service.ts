import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Contract } from '../../../core/contract/contract.js';
import { startService, type Service } from '../../../service.js';
import { readSettings } from '../../../server/platform/settings/settings.js';
import { ApiClient, type Method } from '../../../client/api-client.js';
import { localTokens } from '../../connect.js';
import { CountersignError } from '../../../core/error.js';
import { startCluster, type Cluster } from '../../../store/cluster/cluster.js';

/** A conversation lasts no longer than the token that it was opened with. */
const tokenLifetimeSeconds = 8 * 3600;

export interface Caller {
  readonly subject: string;
  readonly roles: readonly string[];
  readonly agent?: string;
}

export interface Exchange<Answer = unknown> {
  readonly route: string;
  readonly body?: object;
  readonly status: number;
  readonly answer: Answer;
}

export interface DemoService {
  tokenOf(caller: Caller): Promise<string>;
  /** By default a POST if there is a body, else a GET. Replicas take turns. A string is a conversation's handle. */
  call<Answer>(
    caller: Caller | string,
    path: string,
    body?: object,
    method?: Method,
  ): Promise<Exchange<Answer>>;
}

/** Runs `perform` against two replicas on a database of their own, and leaves nothing behind. */
export async function withDemoService<Result>(
  contract: Contract,
  signal: AbortSignal,
  perform: (service: DemoService) => Promise<Result>,
): Promise<Result> {
  const dataDir = await mkdtemp(join(tmpdir(), 'countersign-demo-'));
  const settings = { ...readSettings({}), logLevel: 'error' as const };
  const start = (): Promise<Service> =>
    startService({ contract, dataDir, host: '127.0.0.1', port: 0, settings, signal });
  let cluster: Cluster | undefined;
  let first: Service | undefined;
  let second: Service | undefined;
  try {
    // The replicas adopt it. Nothing in it is kept, so it need not wait for the disk.
    cluster = await startCluster(dataDir, { throwaway: true });
    first = await start();
    second = await start();
    return await perform(demoServiceAt([first.url, second.url], dataDir, signal));
  } finally {
    await second?.close();
    await first?.close();
    await cluster?.stop();
    await rm(dataDir, { recursive: true, force: true });
  }
}

export function demoServiceAt(urls: readonly string[], dataDir: string, signal?: AbortSignal): DemoService {
  const tokens = new WeakMap<Caller, () => Promise<string>>();
  let calls = 0;
  function tokenOf(caller: Caller): Promise<string> {
    const token =
      tokens.get(caller) ?? localTokens(dataDir, { ...caller, lifetimeSeconds: tokenLifetimeSeconds });
    tokens.set(caller, token);
    return token();
  }
  return {
    tokenOf,
    async call<Answer>(
      caller: Caller | string,
      path: string,
      body?: object,
      method: Method = body ? 'POST' : 'GET',
    ): Promise<Exchange<Answer>> {
      signal?.throwIfAborted();
      const token = typeof caller === 'string' ? caller : await tokenOf(caller);
      const api = new ApiClient({ url: urls[calls++ % urls.length] ?? '', token, retries: 0 });
      const { response, text } = await api.send(method, path, { body });
      const answer = JSON.parse(text) as Answer;
      return { route: `${method} ${path}`, body, status: response.status, answer };
    },
  };
}

/** Stops the demo if a step that later ones build on gets another status. */
export function expectStatus<Sent extends Exchange>(status: number, exchange: Sent): Sent {
  if (exchange.status === status) return exchange;
  throw new CountersignError(
    'demo_failed',
    `${exchange.route} answered ${String(exchange.status)}, not ${String(status)}: ${JSON.stringify(exchange.answer)}`,
  );
}
