import { setTimeout as sleep } from 'node:timers/promises';
import { CountersignError } from '../../../core/error.js';
import type { Rollout } from '../../../store/tenants/rollout.js';
import type { ListedTenant, TenantList } from '../../../store/tenants/tenant-list.js';
import type { Wakeups, Lease } from '../../../store/tenants/wakeups.js';
import type { Configuration } from '../configuration.js';
import { ServiceError, unavailable } from '../errors/service-error.js';
import { PeriodicTasks } from '../periodic-tasks.js';
import { Usage, type OpenTenant, type StartTenant, type TenantApplication } from './open-tenant.js';

const defaultTiming = {
  /** A tenant is closed when it has had no request for this long, and has no work within as long again. */
  idleMs: 10_000,
  /** No tenant is closed to make room before it has been open this long, which leaves time for a first run of its tasks. */
  minOpenMs: 1000,
  /** How long an opening waits for room. */
  roomWaitMs: 5000,
  /** How long after a crash other replicas take over. */
  leaseMs: 9000,
  surveyMs: 1000,
};
export type TenantTiming = typeof defaultTiming;

const roomCheckMs = 25;
const surveysPerRetry = 60;
const maxWokenAtOnce = 16;
const maxOpeningAtOnce = 4;
const maxTurnMs = 1000;
/** Less than a turn, so that an opening which has waited for a closing finds that it lingers. */
const lingerAfterMs = 900;
const renewalsPerLease = 3;

interface Parts {
  readonly configuration: Readonly<Configuration>;
  readonly wakeups: (leaseMs: number) => Wakeups;
  readonly list: TenantList;
  readonly rollout: Rollout;
  readonly start: StartTenant;
}

/** The tenants that this replica has open, beside the home tenant. It opens one for a request or for work that is due. */
export class Tenants {
  /** By name. */
  readonly #open = new Map<string, OpenTenant>();
  readonly #opening = new Map<string, Promise<OpenTenant>>();
  readonly #waitingToOpen: (() => void)[] = [];
  #freeOpenings = maxOpeningAtOnce;
  readonly #closing = new Set<Promise<void>>();
  /** Also of those that are opening or closing. */
  readonly #leases = new Set<Lease>();
  readonly #maxOpen: number;
  /** Tenants that are opening, open or closing, and so take memory. */
  #inMemory = 0;
  /** Those that are slow to close, as while a connector that hangs has one of their calls. */
  #lingering = 0;
  readonly #timing: TenantTiming;
  readonly #wakeups: Wakeups;
  readonly #tasks: PeriodicTasks;
  #isPublishUnfinished = false;
  #isAnyBehind = false;
  #isStopping = false;

  constructor(private readonly parts: Parts) {
    const { logger, tenantTiming, settings } = parts.configuration;
    this.#maxOpen = settings.identity.tenants?.maxOpen ?? 0;
    this.#timing = { ...defaultTiming, ...tenantTiming };
    this.#wakeups = parts.wakeups(this.#timing.leaseMs);
    this.#tasks = new PeriodicTasks(logger);
  }

  get openCount(): number {
    return this.#open.size;
  }

  start(): void {
    const { surveyMs, leaseMs } = this.#timing;
    const tasks = this.#tasks;
    tasks.start({ name: 'due-tenants', intervalMs: surveyMs, runsAtStart: true, run: () => this.#survey() });
    tasks.start({ name: 'idle-tenants', intervalMs: surveyMs, run: () => this.#closeIdle() });
    tasks.start({
      name: 'tenant-leases',
      intervalMs: leaseMs / renewalsPerLease,
      run: async () => this.#leases.size > 0 && this.#wakeups.renew([...this.#leases]),
    });
    tasks.start({
      name: 'unfinished-publish',
      intervalMs: 5 * surveyMs,
      run: async (stopping) => this.#isPublishUnfinished && this.parts.rollout.catchUp(stopping),
    });
    tasks.start({
      name: 'tenants-behind',
      intervalMs: surveysPerRetry * surveyMs,
      run: async (stopping) => this.#isAnyBehind && this.#retryBehind(stopping),
    });
  }

  /** Keeps the tenant open until `work` has ended. The first use of a name makes the tenant. */
  async use<T>(name: string, work: (application: TenantApplication) => T | Promise<T>): Promise<T> {
    let tenant = this.#open.get(name);
    while (!tenant || this.#open.get(name) !== tenant) tenant = await this.#opened(name);
    tenant.usage.wasAsked = true;
    const end = tenant.usage.begin();
    try {
      return await work(tenant.application);
    } finally {
      end();
    }
  }

  /** Rejects if nobody has made it yet. */
  async require(name: string): Promise<void> {
    if (this.#open.has(name) || (await this.parts.list.named(name))) return;
    throw new ServiceError(
      'not_found',
      'There is no such tenant. `countersign tenants list` shows them, and `countersign tenants add` makes one.',
    );
  }

  /** `undefined` if no living tenant has that id. */
  async nameOf(id: string): Promise<string | undefined> {
    for (const { listed } of this.#open.values()) if (listed.id === id) return listed.name;
    const listed = await this.parts.list.withId(id);
    return listed?.removedAt ? undefined : listed?.name;
  }

  /** Stops serving it here at once. Other replicas notice at their next survey. */
  drop(name: string): void {
    const tenant = this.#open.get(name);
    if (tenant) void this.#close(tenant);
  }

  /** Answers the requests under way, and leaves each tenant's due time for the next replica. */
  async close(): Promise<void> {
    this.#isStopping = true;
    for (const tenant of this.#open.values()) void this.#close(tenant);
    await Promise.allSettled(this.#opening.values());
    for (const tenant of this.#open.values()) void this.#close(tenant);
    await Promise.all(this.#closing);
    await this.#tasks.stop();
  }

  #opened(name: string): Promise<OpenTenant> {
    if (this.#isStopping) return Promise.reject(shuttingDown());
    let opening = this.#opening.get(name);
    if (!opening) {
      opening = this.#openInTurn(name).finally(() => this.#opening.delete(name));
      this.#opening.set(name, opening);
    }
    return opening;
  }

  /** Making a tenant takes a connection of its own, and opening one takes memory, so a crowd must not all start at once. */
  async #openInTurn(name: string): Promise<OpenTenant> {
    const deadlineMs = performance.now() + this.#timing.roomWaitMs;
    if (this.#freeOpenings > 0) this.#freeOpenings--;
    else await new Promise<void>((resolve) => this.#waitingToOpen.push(resolve));
    let opening: Promise<OpenTenant>;
    try {
      if (this.#isStopping) throw shuttingDown();
      const listed = await this.#find(name);
      await this.#takeRoom(deadlineMs);
      opening = this.#start(listed).catch((error: unknown) => {
        this.#inMemory--;
        throw error;
      });
      // A stalled tenant gives up its turn.
      await Promise.race([opening, sleep(maxTurnMs, undefined, { ref: false })]);
    } finally {
      const next = this.#waitingToOpen.shift();
      if (next) next();
      else this.#freeOpenings++;
    }
    return opening;
  }

  /** Closes the tenant that has been idle longest. Those that linger give up their room, so that no connector can hold it all. */
  async #takeRoom(deadlineMs: number): Promise<void> {
    while (this.#inMemory - Math.min(this.#lingering, Math.ceil(this.#maxOpen / 2)) >= this.#maxOpen) {
      if (this.#isStopping) throw shuttingDown();
      const nowMs = performance.now();
      const [idlest] = [...this.#open.values()]
        .filter(({ usage, openedAtMs }) => usage.idleMs > 0 && nowMs - openedAtMs >= this.#timing.minOpenMs)
        .sort((a, b) => b.usage.idleMs - a.usage.idleMs);
      if (!idlest && nowMs > deadlineMs) {
        const detail = 'As many tenants as COUNTERSIGN_MAX_OPEN_TENANTS allows have requests under way here.';
        throw unavailable('overloaded', detail);
      }
      await (idlest
        ? Promise.race([this.#close(idlest), sleep(maxTurnMs, undefined, { ref: false })])
        : sleep(roomCheckMs));
    }
    this.#inMemory++;
  }

  async #start(listed: ListedTenant): Promise<OpenTenant> {
    const lease = await this.#wakeups.lease(listed.id);
    this.#leases.add(lease);
    try {
      const usage = new Usage();
      const end = usage.begin();
      const application = await this.parts.start(listed, usage.whenUnused).finally(end);
      const tenant = { listed, lease, usage, application, openedAtMs: performance.now() };
      this.#open.set(listed.name, tenant);
      return tenant;
    } catch (error) {
      // The lease runs out, and then the tenant is tried again.
      this.#leases.delete(lease);
      throw error;
    }
  }

  async #find(name: string): Promise<ListedTenant> {
    const { list, configuration } = this.parts;
    const max = configuration.settings.identity.tenants?.max ?? 0;
    const listed = await list.findOrCreate(name, max).catch((error: unknown) => {
      if (!(error instanceof CountersignError)) throw error;
      if (error.code === 'too_many_tenants') throw new ServiceError(error.code, error.message);
      configuration.logger.error({ tenant: name, reason: error.message }, 'a tenant could not be made');
      throw unavailable('tenant_unavailable', "This tenant could not be made. The service's log says why.");
    });
    if (listed.removedAt) throw new ServiceError('tenant_removed', "The token's tenant has been removed.");
    return listed;
  }

  async #survey(): Promise<void> {
    const open = new Map([...this.#open.values()].map((tenant) => [tenant.listed.id, tenant]));
    // Requests go first, but work that is due is never put off for good.
    const room = Math.min(maxWokenAtOnce, this.#maxOpen - this.#open.size) - this.#opening.size;
    const survey = await this.#wakeups.survey([...open.keys()], Math.max(1, room));
    this.#isPublishUnfinished = survey.isPublishUnfinished;
    this.#isAnyBehind = survey.isAnyBehind;
    for (const [id, tenant] of open) if (survey.ended.includes(id)) void this.#close(tenant);
    // More of them might come to linger, and take the room that requests need.
    if (this.#lingering > this.#maxOpen / 4) return;
    for (const id of survey.due) {
      this.#wake(id).catch((error: unknown) => {
        if (!this.#isStopping) this.#warn(error, id, 'a tenant with work that is due could not be opened');
      });
    }
  }

  async #retryBehind(stopping: AbortSignal): Promise<void> {
    const tenants = await this.parts.rollout.catchUp(stopping);
    if (tenants.length > 0)
      this.parts.configuration.logger.error({ tenants }, 'these tenants still decide by an earlier contract');
  }

  async #wake(id: string): Promise<void> {
    const name = await this.nameOf(id);
    if (name === undefined) return;
    const tenant = this.#open.get(name);
    await (tenant ? this.#wakeups.dismiss(tenant.lease) : this.#opened(name));
  }

  async #closeIdle(): Promise<void> {
    const patienceMs = this.#timing.idleMs;
    await Promise.all(
      [...this.#open.values()].map(async (tenant) => {
        if (tenant.usage.idleMs < patienceMs) return;
        const dueInMs = await this.#dueInMs(tenant).catch(() => undefined);
        if (dueInMs !== undefined && dueInMs < patienceMs) tenant.usage.begin()();
        else if (tenant.usage.idleMs >= patienceMs) void this.#close(tenant);
      }),
    );
  }

  /** A request that comes meanwhile opens it again. For a moment there are then two, as if on two replicas. */
  async #close(tenant: OpenTenant): Promise<void> {
    const { listed, lease, usage, application } = tenant;
    if (this.#open.get(listed.name) !== tenant) return;
    this.#open.delete(listed.name);
    let lingers = false;
    const slow = setTimeout(() => {
      lingers = true;
      this.#lingering++;
    }, lingerAfterMs);
    const closing = (async () => {
      try {
        await application.close();
        const dueInMs = await this.#dueInMs(tenant).catch(() => this.#timing.leaseMs);
        await this.#wakeups.release(lease, dueInMs, usage.wasAsked);
      } catch (error) {
        this.#warn(error, listed.id, 'a tenant was not closed cleanly');
      }
      clearTimeout(slow);
      this.#lingering -= Number(lingers);
      this.#leases.delete(lease);
      this.#inMemory--;
    })().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
    await closing;
  }

  async #dueInMs({ application }: OpenTenant): Promise<number | undefined> {
    const times = (await application.get(PeriodicTasks).dueInMs()).filter((ms) => ms !== undefined);
    return times.length > 0 ? Math.min(...times) : undefined;
  }

  #warn(error: unknown, tenantId: string, message: string): void {
    this.parts.configuration.logger.warn({ err: error, tenantId }, message);
  }
}

function shuttingDown(): ServiceError {
  return unavailable('shutting_down', 'The service is shutting down.');
}
