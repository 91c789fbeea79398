import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Contract } from '../../../core/contract/contract.js';
import { signLocalToken, type LocalToken } from '../../../server/platform/identity/local-token.js';
import { startService, type Service } from '../../../service.js';
import { readSettings } from '../../../server/platform/settings/settings.js';

/** A conversation lasts no longer than the token that it was opened with. */
const tokenLifetimeSeconds = 8 * 3600;
const renewalMarginMs = 60_000;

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
    method?: string,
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
  const tokens = new WeakMap<Player, LocalToken>();
  let calls = 0;
  async function tokenOf(player: Player): Promise<string> {
    let signed = tokens.get(player);
    if (!signed || signed.expiresAt.getTime() - Date.now() < renewalMarginMs) {
      signed = await signLocalToken(dataDir, { ...player, lifetimeSeconds: tokenLifetimeSeconds });
      tokens.set(player, signed);
    }
    return signed.token;
  }
  return {
    tokenOf,
    async call<Answer>(
      player: Player | string,
      path: string,
      body?: object,
      method = body ? 'POST' : 'GET',
    ): Promise<Exchange<Answer>> {
      signal?.throwIfAborted();
      const token = typeof player === 'string' ? player : await tokenOf(player);
      const response = await fetch(`${urls[calls++ % urls.length] ?? ''}${path}`, {
        method,
        headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
        body: body && JSON.stringify(body),
      });
      const answer = (await response.json()) as Answer;
      return { route: `${method} ${path}`, body, status: response.status, answer };
    },
  };
}
