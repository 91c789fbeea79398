/** Tells a world that is new in kind from one that differs only in its amounts. */
import type { StoredRecord } from '../decision/decision.js';
import { recordKey } from '../decision/state/state.js';
import { compareNumbers } from '../expression/compare.js';
import { isList, isValues, own, type Value } from '../values/value.js';
import { isNumberShape } from '../contract/sections/shape.js';
import type { Shape } from '../contract/contract.js';
import type { Constants } from './clues.js';
import type { Comparison } from './comparisons.js';
import type { Scene } from './scene.js';
import { comparisonsOf } from './solve.js';
import type { Taken, World } from './world.js';

/** One byte for each hash of a feature, however long the search runs. */
const tableSize = 1 << 22;
const maxDepth = 255;
const maxCounted = 8;

export class Novelty {
  /** The fewest steps in which each feature was reached, or 0. */
  readonly #depths = new Uint8Array(tableSize);
  readonly #given = new WeakMap<Scene, ReadonlyMap<string, StoredRecord>>();
  readonly #numbers: ReadonlySet<Value>;

  constructor({ clues }: Constants) {
    this.#numbers = new Set(clues.flatMap(({ kind, value }) => (kind === 'number' ? [value] : [])));
  }

  /** How much is new about the world, or was never reached in so few steps. 0 if nothing is. */
  weigh(sceneNumber: number, before: World, world: World, ofState: readonly Comparison[]): number {
    const { steps } = world;
    const last = steps.at(-1);
    const weigh = (weight: number, features: readonly string[]): number =>
      features.filter((feature) => this.#isNew(`${sceneNumber} ${feature}`, steps.length)).length > 0
        ? weight
        : 0;
    const compared = last?.kind === 'propose' ? comparisonsOf(before, last) : [];
    const kind = last ? kindOf(last) : '';
    const standing = [world.mayAsk, world.held !== undefined, world.store.approvals].join();
    const records = this.#changedRecords(world);
    return Math.max(
      weigh(8, [
        `${kind} ${standing}`,
        ...compared.map((each) => `${kind} ${outcomeOf(each)}`),
        ...ofState.map((each) => `state ${outcomeOf(each)}`),
        ...records,
      ]),
      weigh(3, [`${standing} ${[...new Set(records)].sort().join()}`]),
      weigh(2, [`${standing} ${steps.slice(-2).map(kindOf).join()}`]),
      weigh(1, [
        steps
          .slice(-4)
          .map((step) => step.decision?.action ?? step.kind)
          .join(),
      ]),
    );
  }

  #isNew(feature: string, depth: number): boolean {
    let hash = 0x811c9dc5;
    for (let at = 0; at < feature.length; at++) hash = Math.imul(hash ^ feature.charCodeAt(at), 0x01000193);
    const place = (hash ^ (hash >>> 22)) & (tableSize - 1);
    const known = this.#depths[place] ?? 0;
    if (known !== 0 && known <= Math.min(depth, maxDepth)) return false;
    this.#depths[place] = Math.min(depth, maxDepth);
    return true;
  }

  /** A sketch of each record that was written. Those that the agent made are told apart only by what they hold. */
  #changedRecords({ scene, steps, store }: World): string[] {
    const given =
      this.#given.get(scene) ??
      new Map(scene.start.given.map((each) => [recordKey(each.entity, each.id), each]));
    this.#given.set(scene, given);
    const writes = steps.flatMap(({ decision }) => (decision?.outcome === 'allowed' ? decision.writes : []));
    return [...new Map(writes.map((write) => [recordKey(write.entity, write.id), write]))].map(
      ([key, { entity, id }]) => {
        const [was, is] = [given.get(key), store.record(entity, id)];
        const fields = [...(scene.contract.entities.get(entity)?.fields.values() ?? [])].map(
          ({ name, shape }) => {
            const value = is && own(is.data, name);
            const isMade =
              shape.type === 'reference' &&
              typeof value === 'string' &&
              !given.has(recordKey(shape.entity, value));
            if (isNumberShape(shape) && typeof value === 'string' && this.#numbers.has(value)) return value;
            return isMade ? 'made' : sketchOf(shape, value, was && own(was.data, name));
          },
        );
        return `${was ? key : entity} ${fields.join()}`;
      },
    );
  }
}

function kindOf(step: Taken): string {
  if (step.kind !== 'propose') return step.kind;
  const { action, outcome, writes, calls = [] } = step.decision;
  const touched = new Set([
    ...writes.map(({ entity, operation }) => entity + operation),
    ...calls.map(({ operation }) => operation),
  ]);
  return [step.agent.name, action, outcome, ...touched].join();
}

function outcomeOf({ place, holds, gap }: Comparison): string {
  return [place, holds, gap?.cmp(0)].join();
}

function sketchOf(shape: Shape, value: Value | undefined, initial: Value | undefined): string {
  if (value === undefined || typeof value === 'boolean') return String(value);
  if (isList(value) || isValues(value))
    return `${Math.min(Object.keys(value).length, maxCounted)}${value === initial ? '' : '*'}`;
  if (!isNumberShape(shape))
    return shape.type === 'enum' || shape.type === 'reference' ? value : String(value === initial);
  // A small whole number is often a counter or a level.
  if (shape.type === 'integer' && initial !== undefined && Math.abs(Number(value)) <= maxCounted)
    return `=${value}`;
  const signAgainst = (other: string): number => Math.sign(compareNumbers(value, other));
  return `${signAgainst('0')}${typeof initial === 'string' ? signAgainst(initial) : ''}`;
}
