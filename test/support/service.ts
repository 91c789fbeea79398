import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import type { CallTiming } from '../../src/server/outbound/calls/call-timing.js';
import { loadContract } from '../../src/cli/contract-folder.js';
import { readSettings } from '../../src/server/platform/settings/settings.js';
import { createLogger } from '../../src/server/platform/telemetry/logger.js';
import { connectionTo, createMigratedDatabase } from './database.js';
import { startIssuer, type Issuer } from './issuer.js';
import { spawnServe } from './serve.js';

export const paymentsFolder = fileURLToPath(new URL('../../contracts/payments', import.meta.url));
export const testMasterKey = Buffer.alloc(32, 'test').toString('base64');

export interface TestServiceOptions {
  /** YAML text, or the path of a folder. Default: the payments example. */
  contract?: string;
  /** Another service's, for a replica or a restart. It is left in place on `close`, and so is `issuer`. */
  databaseUrl?: string;
  issuer?: Issuer;
  env?: Record<string, string>;
  /** In this process only. By default, calls are retried and looked for without long waits. */
  callTiming?: Partial<CallTiming>;
  /** In this process only: intervals of periodic tasks, by name. */
  taskIntervalsMs?: Record<string, number>;
  /** In this process only: how soon tenants are closed, and looked for. */
  tenantTiming?: Record<string, number>;
  /** Another service's, for a restart. */
  dataDir?: string;
}

export interface Reply<Body> {
  status: number;
  headers: Headers;
  text: string;
  body: Body;
}

/** What tests read from replies most often. Pass a type to `call` for anything else. */
export interface ReplyBody {
  id: string;
  outcome: string;
  contract: string;
  findings: { stage: string; rule: string; field: string | null; effect: string; message: string }[];
  records: { entity: string; id: string; version: number; data: Record<string, unknown> }[];
  items: Record<string, unknown>[];
  next_cursor: string | null;
  code: string;
  detail: string;
  [key: string]: unknown;
}

export type TestService = Awaited<ReturnType<typeof startTestService>>;
export type SpawnedService = Awaited<ReturnType<typeof spawnService>>;

/** The whole service in this process, on a database of its own. It logs at debug level, into `logs()`. */
export function startTestService(options: TestServiceOptions = {}) {
  return launch(options, async ({ folder, dataDir, env }) => {
    const { startService } = await import('../../src/service.js');
    const settings = readSettings(env);
    let logs = '';
    const logger = createLogger(settings.logLevel, { write: (line) => (logs += line) });
    const contract = await loadContract(folder);
    const callTiming = { firstRetryMs: 20, checkMs: 500, ...options.callTiming };
    const service = await startService({
      contract,
      dataDir,
      host: '127.0.0.1',
      port: 0,
      settings,
      logger,
      callTiming,
      tenantTiming: options.tenantTiming,
      taskIntervalsMs: options.taskIntervalsMs,
    });
    return { url: service.url, logs: () => logs, stop: () => service.close() };
  });
}

/** The same as a child process, from `dist`. `kill` resolves to its exit code. */
export function spawnService(options: TestServiceOptions = {}) {
  return launch(options, async ({ folder, dataDir, env }) => {
    const child = spawnServe(['--contracts', folder, '--data', dataDir, '--port', '0'], env);
    return {
      url: await child.listening(),
      logs: child.stderr,
      kill: child.kill,
      stop: () => child.kill('SIGTERM'),
    };
  });
}

async function launch<Running extends { url: string; stop: () => Promise<unknown> }>(
  { contract = paymentsFolder, ...options }: TestServiceOptions,
  run: (setup: { folder: string; dataDir: string; env: Record<string, string> }) => Promise<Running>,
) {
  const root = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  const cleanups: (() => Promise<unknown>)[] = [() => rm(root, { recursive: true, force: true })];
  async function close() {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  }
  try {
    const issuer = options.issuer ?? (await startIssuer());
    if (!options.issuer) cleanups.push(() => issuer.close());
    const databaseUrl = options.databaseUrl ?? (await createMigratedDatabase()).url;
    const pool = new pg.Pool({ ...connectionTo(databaseUrl), max: 2 });
    // Tests cut connections on purpose; an idle one is simply replaced.
    pool.on('error', () => undefined);
    cleanups.push(() => pool.end());

    const dataDir = options.dataDir ?? join(root, 'data');
    const running = await run({
      folder: /\n|: /.test(contract) ? await writeContract(root, contract) : contract,
      dataDir,
      env: {
        DATABASE_URL: databaseUrl,
        COUNTERSIGN_MASTER_KEY: testMasterKey,
        COUNTERSIGN_LOG_LEVEL: 'debug',
        ...issuer.env,
        ...options.env,
      },
    });
    cleanups.push(running.stop);
    const sql = async <Row extends pg.QueryResultRow = Record<string, unknown>>(
      text: string,
      params?: unknown[],
    ) => (await pool.query<Row>(text, params)).rows;
    return { ...running, ...clientOf(running.url, issuer), databaseUrl, dataDir, issuer, sql, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function writeContract(root: string, yaml: string) {
  const folder = join(root, randomUUID());
  await mkdir(folder);
  await writeFile(join(folder, 'contract.yaml'), yaml);
  return folder;
}

function clientOf(url: string, issuer: Issuer) {
  /** A string or bytes are sent as they are, anything else as JSON. */
  async function call<Body = ReplyBody>(
    token: string | null | undefined,
    method: string,
    path: string,
    body?: unknown,
    headers: Record<string, string> = {},
  ): Promise<Reply<Body>> {
    const sent = new Headers(token ? { authorization: `Bearer ${token}` } : {});
    if (body !== undefined) sent.set('content-type', 'application/json');
    for (const [name, value] of Object.entries(headers)) sent.set(name, value);
    const response = await fetch(url + path, {
      method,
      headers: sent,
      body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: (isJson ? JSON.parse(text) : undefined) as Body,
    };
  }

  return {
    call,
    token: (sub: string, roles: string | readonly string[], claims?: object) =>
      issuer.token(sub, roles, claims),
    /** A token with the role `agent`, acting for `user`. */
    agent: (user: string, claims?: object) =>
      issuer.token(user, ['agent'], { act: { sub: 'assistant' }, ...claims }),
    /** `rest` holds further members of the proposal, such as `id` or `dry_run`. */
    propose: (token: string, action: string, input?: unknown, rest?: object) =>
      call(token, 'POST', '/v1/proposals', { action, input, ...rest }),
  };
}
