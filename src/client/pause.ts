/** Rejects with the signal's reason, as `fetch` does. */
export async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener('abort', end);
  });
  signal?.throwIfAborted();
}

const firstBackOffMs = 200;
const maxBackOffMs = 5000;

/** Jittered, so that clients that failed together do not return together. */
export function backOffMs(attempt: number): number {
  return Math.min(firstBackOffMs * 2 ** attempt, maxBackOffMs) * (0.5 + Math.random() / 2);
}
