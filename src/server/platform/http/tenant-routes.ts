/** The home tenant's server reads every request. One from another tenant is then given to that tenant's own controller. */
import assert from 'node:assert';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteOptions } from 'fastify';
import type { WorkClock } from '../../../store/work-clock.js';
import { isCommand } from '../identity/identity-claims.js';
import type { Tenants } from '../tenants/tenants.js';

type Handler = (request: FastifyRequest, reply: FastifyReply) => unknown;

/** Collects an application's handlers, and listens for nothing. */
export class TenantAdapter extends FastifyAdapter {
  readonly #handlers: Map<string, Handler>;

  constructor(private readonly whenUnused: () => Promise<void>) {
    const handlers = new Map<string, Handler>();
    const ignore = (): void => undefined;
    const collector = {
      server: {},
      supportedMethods: [],
      route: ({ method, url, handler }: RouteOptions) => {
        for (const each of [method].flat()) handlers.set(`${each} ${url}`, handler);
      },
      addHook: ignore,
      addHttpMethod: ignore,
      setErrorHandler: ignore,
      setNotFoundHandler: ignore,
    };
    super(collector as unknown as FastifyInstance);
    this.#handlers = handlers;
  }

  readonly handle: Handler = (request, reply) => {
    const { method, routeOptions } = request;
    const url = routeOptions.url ?? '';
    const handler =
      this.#handlers.get(`${method} ${url}`) ?? (method === 'HEAD' && this.#handlers.get(`GET ${url}`));
    assert(handler, 'Every tenant has the same routes.');
    return handler(request, reply);
  };

  /** There is no middleware to register. */
  override init(): Promise<void> {
    return Promise.resolve();
  }

  override close(): Promise<undefined> {
    return this.whenUnused().then(() => undefined);
  }
}

/** Must be called before the routes are registered. */
export function routeToTenants(
  fastify: FastifyInstance,
  tenants: Tenants,
  home: string,
  clock: WorkClock,
): void {
  fastify.addHook('onRoute', (route) => {
    const ofHome = route.handler as Handler;
    route.handler = (request, reply) => {
      const { identity } = request;
      const tenant = identity?.tenant;
      if (!identity || tenant === undefined || tenant === home) return ofHome(request, reply);
      const serve = (): Promise<unknown> =>
        tenants.use(tenant, async (application) => {
          // Whoever asks first opens a tenant, and those who wait for it go on in that one's time.
          const payer = request.ticket?.account.time;
          if (clock.payer !== payer) await clock.resume(payer);
          await application.handle(request, reply);
          if (!reply.raw.writableEnded) await sent(request, reply);
          return reply;
        });
      // A mistyped --tenant must not make an empty tenant, in which a freeze or an erasure would seem to succeed.
      return identity.local && isCommand(identity.subject) ? tenants.require(tenant).then(serve) : serve();
    };
  });
}

/** A streamed answer goes on reading after its handler has returned. One that waits behind another is never closed itself. */
function sent({ raw: { socket } }: FastifyRequest, { raw }: FastifyReply): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      socket.off('close', end);
      resolve();
    };
    socket.on('close', end);
    raw.once('close', end);
    if (socket.destroyed || raw.destroyed) end();
  });
}
