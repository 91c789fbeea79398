import 'reflect-metadata';
import { Controller, Get, Module } from '@nestjs/common';
import { APP_GUARD, NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { expect, test } from 'vitest';
import { AccessGuard, Authenticated, Public } from '../../../../src/server/platform/http/access.js';
import { Arrivals } from '../../../../src/store/arrivals.js';
import { Handles } from '../../../../src/server/platform/identity/handles.js';
import {
  createTokenVerifier,
  TokenVerifier,
} from '../../../../src/server/platform/identity/token-verifier.js';
import { ProblemFilter } from '../../../../src/server/platform/http/problem-filter.js';
import { readIdentitySettings } from '../../../../src/server/platform/settings/settings.js';
import { ContractStore } from '../../../../src/store/contracts/contract-store.js';
import { createLogger } from '../../../../src/server/platform/telemetry/logger.js';
import { startIssuer } from '../../../support/issuer.js';
import { Configuration } from '../../../../src/server/platform/configuration.js';
import { CurrentTenant } from '../../../../src/server/platform/current-tenant.js';

function controllerAt(path: string, ...access: ClassDecorator[]) {
  class Routes {
    answer() {
      return 'ok';
    }
  }
  Get()(Routes.prototype, 'answer', Object.getOwnPropertyDescriptor(Routes.prototype, 'answer') ?? {});
  for (const decorate of [Controller(path), ...access]) decorate(Routes);
  return Routes;
}

test('a route is open only as far as it declares, outside /v1 too', async () => {
  const issuer = await startIssuer();
  const logger = createLogger('silent');
  const verifier = await createTokenVerifier(readIdentitySettings(issuer.env), 'unused', logger);
  class TestModule {
    readonly name = 'test';
  }
  Module({
    controllers: [
      controllerAt('open', Public()),
      controllerAt('signed', Authenticated()),
      controllerAt('silent'),
    ],
    providers: [
      { provide: TokenVerifier, useValue: verifier },
      { provide: CurrentTenant, useValue: {} },
      { provide: Configuration, useValue: {} },
      Arrivals,
      { provide: Handles, useValue: {} },
      { provide: ContractStore, useValue: {} },
      { provide: APP_GUARD, useClass: AccessGuard },
    ],
  })(TestModule);
  const app = await NestFactory.create<NestFastifyApplication>(TestModule, new FastifyAdapter(), {
    logger: false,
    abortOnError: false,
  });
  await app.useGlobalFilters(new ProblemFilter(logger)).init();
  const statuses = (headers: Record<string, string>) =>
    Promise.all(
      ['/open', '/signed', '/silent'].map(async (url) => (await app.inject({ url, headers })).statusCode),
    );

  expect(await statuses({})).toEqual([200, 401, 403]);
  expect(await statuses({ authorization: 'Bearer a.b.c' })).toEqual([200, 401, 403]);
  expect(await statuses({ authorization: `Bearer ${issuer.token('alice', [])}` })).toEqual([200, 200, 403]);
  await app.close();
  await issuer.close();
});
