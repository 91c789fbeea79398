import { useEffect, useMemo, useState } from 'preact/hooks';

export interface Resource<Data> {
  /** Stays through a refresh, even one that fails. Undefined again when the inputs change. */
  readonly data?: Data;
  readonly error?: unknown;
  readonly reload: () => void;
}

/** Loads now, whenever `inputs` change, and every `refreshMs` while the tab can be seen. */
export function useResource<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  inputs: readonly unknown[],
  { refreshMs }: { refreshMs?: number } = {},
): Resource<Data> {
  const request = useMemo(() => ({}), inputs);
  const [result, setResult] = useState<{ request?: object; data?: Data; error?: unknown }>({});
  const [round, setRound] = useState(0);
  const reload = (): void => {
    setRound((count) => count + 1);
  };

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    const refresh = (): void => {
      if (document.hidden) document.addEventListener('visibilitychange', reload, { once: true, signal });
      else reload();
    };
    const settle = (outcome: { data?: Data; error?: unknown }): void => {
      if (signal.aborted) return;
      setResult((last) => ({ request, data: last.request === request ? last.data : undefined, ...outcome }));
      if (refreshMs) timer = window.setTimeout(refresh, refreshMs);
    };
    void load(signal)
      .then(
        (data) => ({ data }),
        (error: unknown) => ({ error }),
      )
      .then(settle);
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [request, round, refreshMs]);

  return result.request === request ? { data: result.data, error: result.error, reload } : { reload };
}
