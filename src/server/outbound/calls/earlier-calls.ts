import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { subjectsOfCall } from '../../../core/decision/calls/subjects.js';
import { Lifecycle } from '../../platform/lifecycle.js';
import { CallStore } from '../../../store/calls/call-store.js';
import { ContractStore } from '../../../store/contracts/contract-store.js';
import { CallTiming } from './call-timing.js';

const firstPauseMs = 10;
const maxPauseMs = 200;

/** A proposal's place in the line for some subjects. */
export interface Turn {
  /** False if the calls about these subjects will not end in time. */
  ended(subjects: readonly string[]): Promise<boolean>;
  leave(): void;
}

/**
 * Where a proposal waits, with no lock held, for the calls that would outdate its facts. Proposals about one
 * subject go one at a time, since all but one would otherwise fetch their facts only to wait again.
 */
@Injectable()
export class EarlierCalls implements OnModuleInit {
  /** By subject: resolves when the last in line has left. */
  readonly #lines = new Map<string, Promise<void>>();

  constructor(
    private readonly store: CallStore,
    private readonly timing: CallTiming,
    private readonly lifecycle: Lifecycle,
    private readonly contracts: ContractStore,
  ) {}

  /** Calls that were open at an upgrade count too. Only their arguments are known. */
  onModuleInit(): Promise<void> {
    return this.store.fillInSubjects(async (row) => {
      const call = { id: row.id, operation: row.operation, ...this.store.argumentsOf(row) };
      return subjectsOfCall(await this.contracts.version(row.contract), call, []);
    });
  }

  async join(subjects: readonly string[]): Promise<Turn> {
    const deadlineMs = performance.now() + this.timing.factWaitMs;
    const ahead = subjects.flatMap((subject) => this.#lines.get(subject) ?? []);
    let release: () => void;
    const left = new Promise<void>((resolve) => (release = resolve));
    for (const subject of subjects) this.#lines.set(subject, left);
    await Promise.all(ahead);
    return {
      ended: (awaited) => this.#ended(awaited, deadlineMs),
      leave: () => {
        for (const subject of subjects) if (this.#lines.get(subject) === left) this.#lines.delete(subject);
        release();
      },
    };
  }

  /** Any replica may be sending them, so it asks the database. */
  async #ended(subjects: readonly string[], deadlineMs: number): Promise<boolean> {
    for (let pauseMs = firstPauseMs; ; pauseMs = Math.min(2 * pauseMs, maxPauseMs)) {
      const leftMs = deadlineMs - performance.now();
      if (leftMs <= 0 || this.lifecycle.stopping) return false;
      const progress = await this.store.progressOf(subjects, leftMs);
      if (progress !== 'under_way') return progress === 'ended';
      await sleep(pauseMs);
    }
  }
}
