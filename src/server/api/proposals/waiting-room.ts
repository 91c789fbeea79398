import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Lifecycle } from '../../platform/lifecycle.js';
import { ApprovalStore } from '../../../store/approvals/approval-store.js';
import { unavailable } from '../../platform/errors/service-error.js';

const pollIntervalMs = 200;
const maxWaiters = 10_000;
const maxWaitersPerSubject = 100;

interface Waiter {
  readonly id: string;
  release(): void;
}

/** Long polls. One query serves all waiters, and sees what any replica has decided. */
@Injectable()
export class WaitingRoom implements OnModuleDestroy {
  readonly #waiters = new Set<Waiter>();
  readonly #countBySubject = new Map<string, number>();
  #polling = false;

  constructor(
    private readonly approvals: ApprovalStore,
    private readonly lifecycle: Lifecycle,
  ) {}

  /** Resolves when the proposal and its calls have ended, the time is up, the caller has gone or the service stops. */
  async wait(subject: string, id: string, timeoutMs: number, gone: AbortSignal): Promise<void> {
    if (this.lifecycle.stopping || gone.aborted) return;
    if (
      this.#waiters.size >= maxWaiters ||
      (this.#countBySubject.get(subject) ?? 0) >= maxWaitersPerSubject
    ) {
      throw unavailable('too_many_waiting', 'Too many requests are waiting. Ask again, or without "wait".');
    }
    await new Promise<void>((resolve) => {
      const release = (): void => {
        if (!this.#waiters.delete(waiter)) return;
        this.#count(subject, -1);
        clearTimeout(timer);
        resolve();
      };
      const waiter = { id, release };
      const timer = setTimeout(release, timeoutMs);
      gone.addEventListener('abort', release);
      this.#waiters.add(waiter);
      this.#count(subject, 1);
      if (!this.#polling) void this.#poll();
    });
  }

  onModuleDestroy(): void {
    for (const waiter of this.#waiters) waiter.release();
  }

  #count(subject: string, change: number): void {
    const count = (this.#countBySubject.get(subject) ?? 0) + change;
    if (count > 0) this.#countBySubject.set(subject, count);
    else this.#countBySubject.delete(subject);
  }

  async #poll(): Promise<void> {
    this.#polling = true;
    while (this.#waiters.size > 0) {
      const waiters = [...this.#waiters];
      // Waiters outlast a short outage, and hear of a long one when their time is up.
      const open = await this.approvals.stillUnderWay(waiters.map(({ id }) => id)).catch(() => undefined);
      for (const waiter of waiters) if (open && !open.has(waiter.id)) waiter.release();
      await sleep(pollIntervalMs);
    }
    this.#polling = false;
  }
}
