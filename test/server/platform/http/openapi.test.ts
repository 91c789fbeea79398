import { RequestMethod, type Type } from '@nestjs/common';
import type { OpenAPIObject } from '@nestjs/swagger';
import { Validator } from '@seriousme/openapi-schema-validator';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { AppModule } from '../../../../src/app.module.js';
import { ConsoleController } from '../../../../src/server/api/console/console.controller.js';
import { SignInController } from '../../../../src/server/api/console/sign-in.controller.js';
import { declaredAccess } from '../../../../src/server/platform/http/access.js';
import { startTestService, type TestService } from '../../../support/service.js';

const metadata = (key: string, target: object): unknown => Reflect.getMetadata(key, target);

function controllersOf(module: Type): Type[] {
  const listed = (key: string) => (metadata(key, module) ?? []) as Type[];
  return [...listed('controllers'), ...listed('imports').flatMap(controllersOf)];
}

/** The console's own pages and sign-in are no part of the API. */
const apiControllers = [...new Set(controllersOf(AppModule))].filter(
  (controller) => controller !== ConsoleController && controller !== SignInController,
);

const routes = apiControllers.flatMap((controller) =>
  Object.values(Object.getOwnPropertyDescriptors(controller.prototype as object))
    .map(({ value }) => value as unknown)
    .filter((handler) => typeof handler === 'function')
    .filter((handler) => metadata('method', handler) !== undefined)
    .map((handler) => ({
      method: RequestMethod[metadata('method', handler) as RequestMethod],
      path: `/${String(metadata('path', controller))}/${String(metadata('path', handler))}`
        .replace(/\/+/g, '/')
        .replace(/\/$/, '')
        .replace(/:(\w+)/g, '{$1}'),
      access: declaredAccess(handler, controller),
    })),
);

let service: TestService;
let document: OpenAPIObject;

beforeAll(async () => {
  service = await startTestService();
  document = (await service.call<OpenAPIObject>(null, 'GET', '/openapi.json')).body;
});
afterAll(() => service.close());

describe('/openapi.json', () => {
  it('is valid OpenAPI', async () => {
    expect(await new Validator().validate({ ...document })).toEqual({ valid: true });
  });

  it('lists every route', () => {
    const listed = Object.entries(document.paths).flatMap(([path, item]) =>
      Object.keys(item).map((method) => `${method.toUpperCase()} ${path}`),
    );
    expect(listed).toContain('POST /v1/proposals');
    expect(listed.sort()).toEqual(routes.map(({ method, path }) => `${method} ${path}`).sort());
  });

  it.each(routes)('describes $method $path', ({ method, path, access }) => {
    const operation = document.paths[path]?.[method.toLowerCase() as 'get'];
    expect(operation?.summary).toBeTruthy();
    expect(operation?.security).toEqual(access === 'public' ? [] : [{ bearer: [] }]);
    expect(operation?.responses['200'] ?? operation?.responses['201']).toBeDefined();
    expect(operation?.responses).toHaveProperty(['default', 'content', 'application/problem+json']);
  });
});

describe('access', () => {
  it('is declared by every route, and public only for operating and discovery', () => {
    expect(routes.filter(({ access }) => access === undefined)).toEqual([]);
    const open = routes.filter(({ access }) => access === 'public').map(({ path }) => path);
    expect(open.sort()).toEqual([
      '/.well-known/oauth-protected-resource',
      '/.well-known/oauth-protected-resource/mcp',
      '/healthz',
      '/metrics',
      '/openapi.json',
      '/readyz',
    ]);
  });

  it.each(routes)('to $method $path without a token is as declared', async ({ method, path, access }) => {
    const reply = await service.call(null, method, path.replace(/\{\w+\}/g, 'x'));
    expect(reply.status).toBe(access === 'public' ? 200 : 401);
  });
});
