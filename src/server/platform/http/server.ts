import type { AddressInfo } from 'node:net';
import type { DynamicModule, INestApplication, NestApplicationOptions } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { WorkClock } from '../../../store/work-clock.js';
import { closing, type Lifecycle } from '../lifecycle.js';
import { admitRequests } from './admission.js';
import { Quotas } from '../quotas/quotas.js';
import type { Logger } from '../telemetry/logger.js';
import { createAdapter } from './adapter.js';
import { listenError, urlOf } from './address.js';
import { Connections } from './connections.js';
import { shutdownGraceMs } from '../limits.js';
import { OpenApiController } from './openapi.controller.js';
import { ProblemFilter } from './problem-filter.js';
import { routeToTenants, TenantAdapter } from './tenant-routes.js';
import { CurrentTenant, type Providers } from '../current-tenant.js';
import type { TenantApplication } from '../tenants/open-tenant.js';
import { Tenants } from '../tenants/tenants.js';

const idleSweepIntervalMs = 50;

/** Nest's own log lines quote errors, and by default a failed start ends the process before it can clean up. */
// eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its plain options as a class.
const nestOptions: NestApplicationOptions = { logger: false, abortOnError: false, bodyParser: false };

export interface ServerOptions {
  readonly host: string;
  readonly port: number;
  readonly logger: Logger;
}

export interface Server {
  readonly url: string;
  /** Stops listening, and resolves when the requests under way have been answered. */
  close(): Promise<void>;
}

/** Makes every provider of `module`. Nothing is served yet. */
export function createApp(module: DynamicModule, lifecycle: Lifecycle): Promise<NestFastifyApplication> {
  return NestFactory.create<NestFastifyApplication>(module, createAdapter(lifecycle), nestOptions);
}

/** Makes and starts every provider of `module` for one tenant. If it rejects, nothing is left running. */
export async function startTenantApp(
  module: DynamicModule,
  lifecycle: Lifecycle,
  { logger, whenUnused }: { logger: Logger; whenUnused: () => Promise<void> },
): Promise<TenantApplication> {
  let drain = (): Promise<void> => Promise.resolve();
  const adapter = new TenantAdapter(() => drain());
  try {
    const app = await lifecycle.open(() => NestFactory.create(module, adapter, nestOptions), closing);
    await app.useGlobalFilters(new ProblemFilter(logger)).init();
    drain = whenUnused;
    return { ...providersOf(app), handle: adapter.handle, close: () => lifecycle.close() };
  } catch (error) {
    await lifecycle.close().catch(() => undefined);
    throw error;
  }
}

export function providersOf(app: INestApplication): Providers {
  return { get: (token) => app.get(token as unknown as symbol) };
}

export async function startServer(
  app: NestFastifyApplication,
  { host, port, logger }: ServerOptions,
): Promise<Server> {
  const listener = app.getHttpServer();
  const connections = new Connections(listener);
  const clock = app.get(WorkClock);
  admitRequests(app.getHttpAdapter().getInstance(), { quotas: app.get(Quotas), connections, clock });
  const tenants = app.get(Tenants);
  const home = app.get(CurrentTenant).name;
  if (home !== undefined) routeToTenants(app.getHttpAdapter().getInstance(), tenants, home, clock);

  async function close(): Promise<void> {
    const sweep = setInterval(() => {
      listener.closeIdleConnections();
      // Node does not count a connection as idle until it has carried a request.
      for (const socket of connections.sockets) if (socket.bytesRead === 0) socket.destroy();
    }, idleSweepIntervalMs);
    const deadline = setTimeout(() => {
      logger.warn(
        { connections: connections.sockets.length },
        'closing connections that did not finish in time',
      );
      listener.closeAllConnections();
    }, shutdownGraceMs);
    try {
      await Promise.all([app.close(), tenants.close()]);
    } finally {
      clearInterval(sweep);
      clearTimeout(deadline);
    }
  }

  try {
    app.useGlobalFilters(new ProblemFilter(logger));
    app.get(OpenApiController).describe(app);
    await app.listen(port, host);
    if (home !== undefined) tenants.start();
  } catch (error) {
    await close();
    throw listenError(error, host, port);
  }
  return { url: urlOf(listener.address() as AddressInfo), close };
}
