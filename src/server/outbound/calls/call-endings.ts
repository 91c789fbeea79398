import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { CallStatus } from '../../../store/calls/call-rows.js';

/** Brings the end of a call that this replica sent to the requests that wait for it, with no query. */
@Injectable()
export class CallEndings implements OnModuleDestroy {
  /** By call. A listener is given nothing if the service is stopping. */
  readonly #listeners = new Map<string, Set<(ended?: CallStatus) => void>>();
  /** Reads that have been answered, and whose end is not yet stored. */
  readonly #unrecorded = new Map<string, CallStatus>();
  #isStopping = false;

  announce(ended: CallStatus): void {
    for (const listener of this.#listeners.get(ended.id) ?? []) listener(ended);
  }

  /** Announces it now, and answers for it until `record` has stored it. */
  async announceAhead(ended: CallStatus, record: () => Promise<unknown>): Promise<void> {
    this.#unrecorded.set(ended.id, ended);
    this.announce(ended);
    try {
      await record();
    } finally {
      this.#unrecorded.delete(ended.id);
    }
  }

  /** The calls as `load` finds them, but for the reads that have ended ahead of the database. */
  async present(ids: readonly string[], load: () => Promise<CallStatus[]>): Promise<CallStatus[]> {
    // One may be stored, and so be forgotten here, just after the query has seen it as queued.
    const before = new Map(ids.map((id) => [id, this.#unrecorded.get(id)]));
    return (await load()).map((call) => before.get(call.id) ?? this.#unrecorded.get(call.id) ?? call);
  }

  /** The calls in order, once all have ended here. `undefined` if the time is up, the caller has gone or the service stops. */
  wait(ids: readonly string[], timeoutMs: number, gone: AbortSignal): Promise<CallStatus[] | undefined> {
    const ended = new Map<string, CallStatus>();
    return new Promise((resolve) => {
      const leave = (): void => {
        clearTimeout(timer);
        gone.removeEventListener('abort', leave);
        for (const id of ids) {
          const listeners = this.#listeners.get(id);
          if (listeners?.delete(hear) && listeners.size === 0) this.#listeners.delete(id);
        }
        resolve(ended.size === ids.length ? ids.flatMap((id) => ended.get(id) ?? []) : undefined);
      };
      const hear = (call?: CallStatus): void => {
        if (!call || ended.set(call.id, call).size === ids.length) leave();
      };
      const timer = setTimeout(leave, timeoutMs);
      gone.addEventListener('abort', leave);
      for (const id of ids) this.#listeners.set(id, (this.#listeners.get(id) ?? new Set()).add(hear));
      for (const call of ids.flatMap((id) => this.#unrecorded.get(id) ?? [])) hear(call);
      if (this.#isStopping || gone.aborted) leave();
    });
  }

  onModuleDestroy(): void {
    this.#isStopping = true;
    for (const listeners of this.#listeners.values()) for (const listener of listeners) listener();
  }
}
