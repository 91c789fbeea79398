import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Contract } from '../../../core/contract/contract.js';
import { startService, type Service } from '../../../service.js';
import { readSettings } from '../../../server/platform/settings/settings.js';
import { ApiClient, type Method } from '../../../client/api-client.js';
import { localTokens } from '../../connect.js';

/** A conversation lasts no longer than the token that it was opened with. */
const tokenLifetimeSeconds = 8 * 3600;

export interface Player {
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

export interface Stage {
  tokenOf(player: Player): Promise<string>;
  /** By default a POST if there is a body, else a GET. Replicas take turns. A string is a conversation's handle. */
  call<Answer>(
    player: Player | string,
    path: string,
    body?: object,
    method?: Method,
  ): Promise<Exchange<Answer>>;
}

/** Runs `perform` against two replicas on a database of their own, and leaves nothing behind. */
export async function withStage<Result>(
  contract: Contract,
  signal: AbortSignal,
  perform: (stage: Stage) => Promise<Result>,
): Promise<Result> {
  const dataDir = await mkdtemp(join(tmpdir(), 'countersign-demo-'));
  const settings = { ...readSettings({}), logLevel: 'error' as const };
  const start = (): Promise<Service> =>
    startService({ contract, dataDir, host: '127.0.0.1', port: 0, settings, signal });
  let first: Service | undefined;
  let second: Service | undefined;
  try {
    first = await start();
    second = await start();
    return await perform(stageOn([first.url, second.url], dataDir, signal));
  } finally {
    await second?.close();
    await first?.close();
    await rm(dataDir, { recursive: true, force: true });
  }
}

export function stageOn(urls: readonly string[], dataDir: string, signal?: AbortSignal): Stage {
  const tokens = new WeakMap<Player, () => Promise<string>>();
  let calls = 0;
  function tokenOf(player: Player): Promise<string> {
    const token =
      tokens.get(player) ?? localTokens(dataDir, { ...player, lifetimeSeconds: tokenLifetimeSeconds });
    tokens.set(player, token);
    return token();
  }
  return {
    tokenOf,
    async call<Answer>(
      player: Player | string,
      path: string,
      body?: object,
      method: Method = body ? 'POST' : 'GET',
    ): Promise<Exchange<Answer>> {
      signal?.throwIfAborted();
      const token = typeof player === 'string' ? player : await tokenOf(player);
      const api = new ApiClient({ url: urls[calls++ % urls.length] ?? '', token, retries: 0 });
      const { response, text } = await api.send(method, path, { body });
      const answer = JSON.parse(text) as Answer;
      return { route: `${method} ${path}`, body, status: response.status, answer };
    },
  };
}
