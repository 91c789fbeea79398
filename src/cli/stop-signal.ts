const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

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
