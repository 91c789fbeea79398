import type { SourceFile } from '../../../../core/contract/contract.js';
import { holdConversations } from './conversations.js';
import { doRoutineWork } from './routine-work.js';
import { fillInbox, incidentsFor } from './incidents.js';
import type { World } from './world.js';

const hourMs = 3_600_000;
export const pastMs = 96 * hourMs;
const slotMs = hourMs / 2;
const routineStepMs = 97_003;
const incidentStepMs = 701;
/** About how many tasks half an hour has, by the local hour of the day. */
const rhythm = [1, 0, 0, 0, 0, 1, 1, 3, 5, 8, 9, 8, 6, 7, 9, 8, 7, 5, 4, 3, 3, 2, 1, 1];

/** Plays the days before `endMs` through the service's API, and leaves the clock at the present. */
export async function playPastDays(
  world: World,
  clock: DemoClock,
  files: readonly SourceFile[],
  endMs: number,
): Promise<void> {
  await world.openQuotes();
  const moments = incidentsFor(files).map(({ hoursAgo, play }) => ({
    atMs: endMs - hoursAgo * hourMs,
    stepMs: incidentStepMs,
    play,
  }));
  for (let slot = endMs - pastMs; slot < endMs; slot += slotMs) {
    const usual = rhythm[new Date(slot).getHours()] ?? 0;
    const tasks = world.dice.between(Math.ceil(usual / 2), usual + 1);
    const play = (): Promise<unknown> =>
      Promise.all(Array.from({ length: tasks }, () => doRoutineWork(world)));
    moments.push({ atMs: slot + world.dice.between(1, slotMs / 3), stepMs: routineStepMs, play });
  }
  for (const { atMs, stepMs, play } of moments.sort((a, b) => a.atMs - b.atMs)) {
    clock.moveTo(atMs, stepMs);
    await play(world);
  }
  clock.arrive();
  await fillInbox(world);
  await holdConversations(world);
}

/** Stands in the past while the demo's days are played, and then gives way to the present. */
export class DemoClock {
  #nowMs: number | undefined;
  #stepMs = 0;

  constructor(startMs: number) {
    this.#nowMs = startMs;
  }

  /** Each reading is `stepMs` after the one before. */
  moveTo(nowMs: number, stepMs: number): void {
    this.#nowMs = nowMs;
    this.#stepMs = stepMs;
  }

  arrive(): void {
    this.#nowMs = undefined;
  }

  readonly read = (): Date | undefined =>
    this.#nowMs === undefined ? undefined : new Date((this.#nowMs += this.#stepMs));
}
