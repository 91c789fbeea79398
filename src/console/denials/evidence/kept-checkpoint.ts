import type { Checkpoint } from './web-crypto.js';

const storageKey = 'countersign.checkpoint';

/** The last checkpoint that this browser verified, and the key that it first saw. */
export interface KeptCheckpoint extends Checkpoint {
  readonly key: string;
  /** When the key was taken on trust. */
  readonly since: string;
  /** As it was signed: the evidence, should the log later depart from it. */
  readonly note: string;
}

export function readKept(): KeptCheckpoint | undefined {
  const text = localStorage.getItem(storageKey);
  return text === null ? undefined : (JSON.parse(text) as KeptCheckpoint);
}

export function keep(kept: KeptCheckpoint): void {
  localStorage.setItem(storageKey, JSON.stringify(kept));
}

export function forgetKept(): void {
  localStorage.removeItem(storageKey);
}

/** One tab at a time, so that none replaces a checkpoint that it has not compared. */
export function withKeptLocked<Result>(work: () => Promise<Result>): Promise<Result> {
  return navigator.locks.request(storageKey, work);
}
