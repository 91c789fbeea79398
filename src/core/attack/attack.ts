import { exposureOf } from '../analysis/exposure/exposure.js';
import type { Contract, SourceFile } from '../contract/contract.js';
import { compareText, type Diagnostic } from '../contract/diagnostic.js';
import { Report } from '../contract/report.js';
import { readTestFiles } from '../testing/run-tests.js';
import type { Invariant } from '../testing/test-case.js';
import type { NeverReached, Reached } from './coverage.js';
import type { AmountFloors } from './floors.js';
import type { Growth } from './growth.js';
import { printTest, waitText } from './print-test.js';
import { scenesOf } from './scene.js';
import { Search } from './search.js';
import type { Taken, World } from './world.js';

export interface Budget {
  readonly seed: number;
  /** Decisions and waits. The episode that passes it is finished. */
  readonly steps: number;
  /** Asked between episodes, since the core has no clock. */
  readonly isOutOfTime?: () => boolean;
}

/** It is the JSON report as it stands. */
export interface Attack {
  /** No invariant was broken, and no ceiling passed. That proves nothing. */
  readonly passed: boolean;
  readonly seed: number;
  /** With the same seed, this as a budget gives the same report. */
  readonly steps: number;
  /** The actors that were played. */
  readonly agents: readonly string[];
  readonly invariants: readonly InvariantResult[];
  readonly amounts: readonly AmountFloors[];
  readonly growing: readonly Growing[];
  readonly reached: Reached;
  readonly never: NeverReached;
}

export interface InvariantResult {
  readonly file: string;
  readonly name: string;
  readonly assert: string;
  /** `test` goes under `tests:` in the file. It is `null` if the invariant is broken before any step. */
  readonly broken: { readonly steps: number; readonly test: string | null } | null;
}

/** A loop that one agent can repeat alone. */
export interface Growing {
  readonly file: string;
  readonly loop: readonly string[];
  /** What each round adds. */
  readonly grows: readonly { readonly what: string; readonly by: string }[];
  /** Whatever leads up to the loop, and its first rounds. */
  readonly test: string;
}

/** Plays the hijacked agent from the setting of each test file, or says what is wrong with those files. */
export function attack(
  contract: Contract,
  sources: readonly SourceFile[],
  { seed, steps, isOutOfTime }: Budget,
): Attack | { readonly diagnostics: readonly Diagnostic[] } {
  const report = new Report(sources);
  const files = readTestFiles(contract, sources, report);
  // Actors and records are enough to start from.
  const diagnostics = report.diagnostics().filter(({ code }) => code !== 'no_tests');
  if (diagnostics.length > 0) return { diagnostics };

  const scenes = files.flatMap((file) => scenesOf(contract, file));
  const search = new Search(contract, exposureOf(contract), scenes, seed);
  while (!search.isDone && search.coverage.steps < steps) {
    search.runEpisode();
    if (isOutOfTime?.()) break;
  }

  const invariants = files.flatMap(({ file, invariants }) =>
    invariants.map((invariant) => resultOf(file, invariant, search.broken.get(invariant))),
  );
  const amounts = search.floors.summary(scenes);
  const isAbove = amounts.some(({ floors }) => floors.some((floor) => floor.is_above_ceiling));
  return {
    passed: search.broken.size === 0 && !isAbove,
    seed,
    steps: search.coverage.steps,
    agents: [...new Set(scenes.flatMap(({ agents }) => agents.map(({ name }) => name)))],
    invariants,
    amounts,
    growing: byLoop([...search.growing.values()]),
    ...search.coverage.summary(),
  };
}

function resultOf(file: string, { name, assert }: Invariant, world: World | undefined): InvariantResult {
  const broken = world && {
    steps: world.steps.length,
    test: world.steps.length > 0 ? printTest(`breaks ${name}`, world) : null,
  };
  return { file, name, assert: assert.source.trim().replace(/\s*\n\s*/g, ' '), broken: broken ?? null };
}

function byLoop(all: readonly Growth[]): Growing[] {
  const sorted = all.toSorted((a, b) => compareText(a.what, b.what));
  const label = (step: Taken): string =>
    step.kind === 'wait' ? `wait ${waitText(step.ms)}` : (step.decision.action ?? '');
  return sorted
    .filter((growth) => sorted.find(({ shown }) => shown === growth.shown) === growth)
    .map(({ what, shown, round }) => ({
      file: shown.scene.file.file,
      loop: round.map(label),
      grows: sorted
        .filter((each) => each.shown === shown)
        .map((each) => ({ what: each.what, by: each.perRound.toFixed() })),
      test: printTest(`repeats ${what}`, shown),
    }));
}
