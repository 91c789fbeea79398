import { setFlagsFromString } from 'node:v8';

export const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** For a command that streams. Little is alive at any time, but V8 would let more garbage pile up the longer it runs. */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=20');
}

/**
 * For the service, before it loads. Optimising Prisma's WebAssembly would take some 50 MB, for code
 * that no proposal runs, and V8 would let the old generation grow to several times what is alive.
 */
export function keepServiceSmall(): void {
  setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up --heap-growing-percent=40');
  // Requests that wait for a batch outlive a collection, and V8 may conclude that their like belong in the old
  // generation. From there they would keep every later request alive until a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring');
}

/**
 * Node 20 has no tier between its quick compiler and its best, and code that runs once for each batch is slow
 * to earn the best. Later versions have that tier, and not this flag.
 */
export function optimiseSooner(): void {
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=25000');
}

/** A repeat changes nothing: under npm one Ctrl-C arrives twice, from the terminal and from npm. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of stopSignals) {
    process.on(name, () => {
      controller.abort();
    });
  }
  return controller.signal;
}
