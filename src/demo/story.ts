import { readTheLog, searchByValue } from './audit-scenes.js';
import { heldPayment, runaway } from './oversight-scenes.js';
import { anothersQuote, hijack, moveThePayment, openQuotes, race, smallerAmount } from './payment-scenes.js';
import type { Play, Scene } from './scene.js';
import type { Stage } from './stage.js';

const story: readonly Play[] = [
  openQuotes,
  hijack,
  smallerAmount,
  moveThePayment,
  anothersQuote,
  race,
  heldPayment,
  runaway,
  readTheLog,
  searchByValue,
];

/** Each scene builds on those before it, so the story ends at the first that does not go as told. */
export async function tellStory(
  stage: Stage,
  onScene: (scene: Scene, number: number) => void,
): Promise<Scene[]> {
  const scenes: Scene[] = [];
  for (const play of story) {
    const scene = await play(stage);
    scenes.push(scene);
    onScene(scene, scenes.length);
    if (!scene.asTold) break;
  }
  return scenes;
}
