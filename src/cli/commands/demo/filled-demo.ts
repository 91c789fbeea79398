import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadContract, readContractFiles } from '../../contract-folder.js';
import { createLink } from '../../../server/api/console/one-time-link.js';
import { signLocalToken } from '../../../server/platform/identity/local-token.js';
import { startService, type Service } from '../../../service.js';
import { readSettings, type Settings } from '../../../server/platform/settings/settings.js';
import { visitor, demoContractDir } from './cast.js';
import { demoServiceAt, type DemoService } from './demo-service.js';
import { DemoClock, pastMs, playPastDays } from './traffic/past-days.js';
import { doRoutineWork } from './traffic/routine-work.js';
import { World } from './traffic/world.js';

const sessionLifetimeSeconds = 8 * 3600;

export interface FilledDemoOptions {
  /** Default: a free one. */
  readonly port?: number;
  /** Default: a private PostgreSQL, whatever the environment says. The database must be empty. */
  readonly settings?: Settings;
  readonly signal?: AbortSignal;
}

export interface FilledDemo {
  readonly url: string;
  /** Holds the local key, which signs the tokens that the service accepts. */
  readonly dataDir: string;
  readonly service: DemoService;
  /** A new one-time link that signs in a person who holds every human role. */
  signInLink(): Promise<string>;
  /** One more agent goes about its work, now. */
  doRoutineWork(): Promise<unknown>;
  /** Leaves nothing behind. */
  close(): Promise<void>;
}

/** A throwaway service that has seen four days of traffic, all of it decided by the real pipeline. */
export async function startFilledDemo({
  port = 0,
  settings = { ...readSettings({}), logLevel: 'error' },
  signal,
}: FilledDemoOptions = {}): Promise<FilledDemo> {
  const contract = await loadContract(demoContractDir);
  const dataDir = await mkdtemp(join(tmpdir(), 'countersign-demo-'));
  const endMs = Date.now();
  const clock = new DemoClock(endMs - pastMs);
  let service: Service | undefined;
  const close = async (): Promise<void> => {
    await service?.close();
    await rm(dataDir, { recursive: true, force: true });
  };
  try {
    service = await startService({
      contract,
      dataDir,
      host: '127.0.0.1',
      port,
      settings,
      signal,
      pastClock: clock.read,
    });
    const { url } = service;
    const signInLink = async (): Promise<string> => {
      const { token } = await signLocalToken(dataDir, {
        ...visitor,
        lifetimeSeconds: sessionLifetimeSeconds,
      });
      return createLink(dataDir, url, token);
    };
    const world = new World(demoServiceAt([url], dataDir, signal));
    await playPastDays(world, clock, await readContractFiles(demoContractDir), endMs);
    return {
      url,
      dataDir,
      service: world.service,
      signInLink,
      doRoutineWork: () => doRoutineWork(world),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
