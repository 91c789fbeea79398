import type { Exchange, Stage } from './stage.js';

export interface Scene {
  readonly title: string;
  /** What is about to happen, and what should come of it. */
  readonly story: string;
  readonly exchanges: readonly Exchange[];
  /** The service's answers, laid out for a terminal. */
  readonly shown: readonly string[];
  /** Whether the answers bore the story out. */
  readonly asTold: boolean;
}

export type Play = (stage: Stage) => Promise<Scene>;
