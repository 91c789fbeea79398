import type { Action, Contract } from '../contract/contract.js';
import { actorOf, holds, type Actor } from '../decision/actor.js';
import type { Proposal } from '../decision/decision.js';
import { Invariants } from '../testing/invariants.js';
import type { MemoryStore } from '../testing/memory-store.js';
import { Scenario } from '../testing/scenario.js';
import type { IdOf, Start, TestFile } from '../testing/test-case.js';
import { flowOfTree } from './yaml-text.js';

/** One of a test file's actors, which the search plays. */
export interface Agent {
  readonly name: string;
  readonly actor: Actor;
  readonly actions: readonly Action[];
}

/** Somewhere to start from: a test file's records, actors, facts and conversation, or those of one of its tests. */
export interface Scene {
  readonly contract: Contract;
  readonly file: TestFile;
  readonly start: Start;
  readonly store: MemoryStore;
  readonly agents: readonly Agent[];
  readonly invariants: Invariants;
  /** What the file's tests propose. The author knows inputs that pass. */
  readonly examples: readonly Proposal[];
}

/** The records that a test's steps make do not exist here. */
export const noId: IdOf = (name) => name;

export function scenesOf(contract: Contract, file: TestFile): Scene[] {
  const examples = file.tests
    .flatMap(({ steps }) => steps)
    .flatMap(({ act }) => (act.kind === 'propose' ? { ...act.proposal(noId), dryRun: false } : []));
  return [...file.starts, ...startsWithStepFacts(file)].map((start) => {
    const scenario = new Scenario(contract, start.nowMs, start.given, start.conversation);
    scenario.answers.push(...start.answers);
    const agents = [...start.actors].flatMap(([name, identity]) => {
      const actor = actorOf(contract, scenario.bearer(identity));
      const actions = [...contract.actions.values()].filter((action) => holds(actor, action.name));
      return actor.kind === 'agent' && actions.length > 0 ? [{ name, actor, actions }] : [];
    });
    const invariants = new Invariants(file.invariants, start);
    return { contract, file, start, store: scenario.store, agents, invariants, examples };
  });
}

/** A test that gives its facts only on a step starts here with the first of them. */
function startsWithStepFacts({ tests }: TestFile): Start[] {
  return tests.flatMap((test) => {
    const step = test.answers.length === 0 && test.steps.find(({ facts }) => facts);
    if (!step || !step.facts || flowOfTree(step.facts).includes('$')) return [];
    return [{ ...test, answers: step.answers, written: [...test.written, ['facts', step.facts] as const] }];
  });
}
