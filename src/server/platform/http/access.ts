import assert from 'node:assert';
import {
  applyDecorators,
  createParamDecorator,
  Injectable,
  SetMetadata,
  type CanActivate,
  type ExecutionContext,
  type OnModuleInit,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiResponse } from '@nestjs/swagger';
import type { Identity } from '../../../core/decision/actor.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { Handles, isHandle } from '../identity/handles.js';
import { assertGranted, type Grants } from '../identity/grants.js';
import { TokenVerifier } from '../identity/token-verifier.js';
import { isFreezeToken, verifyFreezeToken } from '../identity/freeze-token.js';
import { Configuration } from '../configuration.js';
import { ServiceError, invalidToken, missingToken } from '../errors/service-error.js';
import { Arrivals } from '../../../store/arrivals.js';
import { CurrentTenant } from '../current-tenant.js';

export type Access = 'public' | 'authenticated' | { readonly grants: Grants };

type AccessDecorator = MethodDecorator & ClassDecorator;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** A route that takes more than the usual body, which is read only for a holder of the grant. */
    largeBody?: { readonly maxBytes: number; readonly grant: string };
    /** A header that may hold the bare token, for clients that send no `Authorization`. */
    tokenHeader?: string;
  }
}

interface CallerRequest {
  readonly method: string;
  readonly routeOptions: { readonly url?: string | undefined };
  readonly headers: { readonly authorization?: string };
  identity?: Identity;
}

const accessKey = Symbol('access');

/** Anyone may call this route. */
export function Public(): AccessDecorator {
  return SetMetadata(accessKey, 'public' satisfies Access);
}

/** Any valid token may call this route, which itself decides what the caller may see or do. */
export function Authenticated(): AccessDecorator {
  return needsToken('authenticated');
}

/** Only a holder of one of these grants may call this route. */
export function Granted(...grants: Grants): AccessDecorator {
  return applyDecorators(
    needsToken({ grants }),
    ApiResponse({
      status: 403,
      description: `\`forbidden\`: the token does not hold \`${grants.join('` or `')}\`.`,
    }),
  );
}

/** The verified `Identity` of whoever sent the request. */
export const Caller = createParamDecorator((_: unknown, context): Identity => {
  const { identity } = context.getArgByIndex<CallerRequest>(0);
  assert(identity, 'A public route has no caller.');
  return identity;
});

/** What a route's handler declares, or else its controller. */
export function declaredAccess(handler: object, controller: object): Access | undefined {
  return (Reflect.getMetadata(accessKey, handler) ?? Reflect.getMetadata(accessKey, controller)) as
    Access | undefined;
}

/** The global guard: provide it as `APP_GUARD`. A route that declares no access is refused. */
@Injectable()
export class AccessGuard implements CanActivate, OnModuleInit {
  readonly #accessByHandler = new Map<object, Access | undefined>();

  constructor(
    private readonly verifier: TokenVerifier,
    private readonly handles: Handles,
    private readonly arrivals: Arrivals,
    private readonly contracts: ContractStore,
    private readonly tenant: CurrentTenant,
    private readonly configuration: Configuration,
    private readonly host: HttpAdapterHost<FastifyAdapter>,
  ) {}

  /** Nest runs guards after the body is parsed. This hook spares that work for callers with no valid token. */
  onModuleInit(): void {
    this.host.httpAdapter.getInstance().addHook('onRequest', (request, _reply, done) => {
      const { url, config } = request.routeOptions;
      const bare = config.tokenHeader && request.headers[config.tokenHeader];
      if (typeof bare === 'string') request.headers.authorization ??= `Bearer ${bare}`;
      const identity = url?.startsWith('/v1/') || url === '/mcp' ? this.authenticate(request) : undefined;
      const admitted =
        identity && config.largeBody ? this.requireGrant(identity, [config.largeBody.grant]) : identity;
      if (admitted instanceof Promise) {
        admitted.then(() => {
          done();
        }, done);
      } else done();
    });
  }

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const handler = context.getHandler();
    const access = this.#accessByHandler.get(handler) ?? declaredAccess(handler, context.getClass());
    this.#accessByHandler.set(handler, access);
    if (access === undefined)
      throw new ServiceError('forbidden', 'This route does not declare who may call it.');
    if (access === 'public') return true;
    const request = context.getArgByIndex<CallerRequest>(0);
    const { name } = this.tenant;
    assert(
      name === undefined || request.identity?.tenant === name,
      "A request is served by its token's tenant.",
    );
    const identity = this.authenticate(request);
    if (access !== 'authenticated') return this.requireGrant(identity, access.grants);
    return identity instanceof Promise ? identity.then(() => true) : true;
  }

  private authenticate(request: CallerRequest): Identity | Promise<Identity> {
    if (request.identity) return request.identity;
    const header = request.headers.authorization ?? '';
    if (!/^bearer /i.test(header)) return Promise.reject(missingToken());
    const token = header.slice('bearer '.length).trimStart();
    const identity = isHandle(token)
      ? this.handles.verify(token)
      : isFreezeToken(token)
        ? this.verifyToFreeze(token, request)
        : this.verify(token);
    return identity instanceof Promise
      ? identity.then((verified) => (request.identity = verified))
      : (request.identity = identity);
  }

  private verify(token: string): Identity | Promise<Identity> {
    const identity = this.verifier.verify(token);
    return identity instanceof Promise ? this.arrivals.expect(identity) : identity;
  }

  private async verifyToFreeze(token: string, { method, routeOptions }: CallerRequest): Promise<Identity> {
    if (method !== 'POST' || routeOptions.url !== '/v1/freezes')
      throw invalidToken('A token that is signed with the master key can only make a freeze.');
    const { settings, dataDir } = this.configuration;
    const source = { masterKey: settings.masterKey, dataDir };
    return verifyFreezeToken(token, source, () => this.contracts.active(), this.tenant.name);
  }

  private async requireGrant(caller: Identity | Promise<Identity>, grants: Grants): Promise<true> {
    const identity = await caller;
    assertGranted(await this.contracts.active(), identity, ...grants);
    return true;
  }
}

function needsToken(access: Access): AccessDecorator {
  return applyDecorators(
    SetMetadata(accessKey, access),
    ApiBearerAuth(),
    ApiResponse({
      status: 401,
      description: '`unauthenticated` or `invalid_token`: no valid token was sent.',
    }),
  );
}
