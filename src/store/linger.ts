import { setImmediate as nextTurn } from 'node:timers/promises';

/** A turn of the event loop that takes less than this found nothing to do. */
const idleTurnMs = 0.04;
const maxLingerMs = 2;

/**
 * Lets the requests that have arrived get as far as they can, so that more of them share what is sent next. It waits
 * only while the thread has other work, so it costs a lone request one turn of the event loop.
 */
export async function linger(hasEnough: () => boolean): Promise<void> {
  const startMs = performance.now();
  for (let turnMs = startMs; !hasEnough();) {
    await nextTurn();
    const nowMs = performance.now();
    if (nowMs - turnMs < idleTurnMs || nowMs - startMs > maxLingerMs) return;
    turnMs = nowMs;
  }
}
