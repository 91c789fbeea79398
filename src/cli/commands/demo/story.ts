import { readTheLog, searchByValue } from './audit-scenes.js';
import { pinnedQuote, poisonedInvoice, typedAccount } from './conversation-scenes.js';
import { runawayDeletions, undoDeletions } from './incident-scenes.js';
import { heldPayment, runaway } from './oversight-scenes.js';
import { anothersQuote, hijack, moveThePayment, openQuotes, race, smallerAmount } from './payment-scenes.js';
import type { PlayScene, Scene } from './scene.js';
import type { DemoService } from './demo-service.js';

/** Under the payments contract. */
export const paymentsStory: readonly PlayScene[] = [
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
  pinnedQuote,
];

/** Under the banking contract. */
export const bankingStory: readonly PlayScene[] = [poisonedInvoice, typedAccount];

/** Under the contacts contract. */
export const contactsStory: readonly PlayScene[] = [runawayDeletions, undoDeletions];

/** Each scene builds on those before it, so the story ends at the first that does not go as told. */
export async function tellStory(
  service: DemoService,
  onScene: (scene: Scene) => void,
  story = paymentsStory,
): Promise<Scene[]> {
  const scenes: Scene[] = [];
  for (const play of story) {
    const scene = await play(service);
    scenes.push(scene);
    onScene(scene);
    if (!scene.asTold) break;
  }
  return scenes;
}
