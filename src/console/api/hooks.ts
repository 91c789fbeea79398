import { useEffect, useMemo, useState } from 'preact/hooks';
import { useQuery } from '../app/location.js';
import { api, type Listing } from './api.js';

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

const pageItems = 50;
const refreshMs = 5000;

/** The page of a list that the URL's `cursor` names, kept fresh. `<Pager>` moves through it. */
export function useListing<Item>(
  route: string,
  filters: Record<string, string> = {},
): Resource<Listing<Item>> {
  const cursor = useQuery()[0].get('cursor');
  return useResource(
    (signal) => api.get<Listing<Item>>(route, { query: { ...filters, cursor, limit: pageItems }, signal }),
    [route, cursor, ...Object.values(filters)],
    { refreshMs },
  );
}

export interface Action<Arguments extends unknown[]> {
  readonly run: (...values: Arguments) => void;
  readonly busy: boolean;
  /** Of the last run. */
  readonly error?: unknown;
}

/** Something that a person sets off. It does not start again while it is under way. */
export function useAction<Arguments extends unknown[]>(
  act: (...values: Arguments) => Promise<unknown>,
): Action<Arguments> {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  function run(...values: Arguments): void {
    if (state.busy) return;
    setState({ busy: true });
    void act(...values)
      .then(
        () => ({ busy: false }),
        (error: unknown) => ({ busy: false, error }),
      )
      .then(setState);
  }
  return { ...state, run };
}
