import { useState } from 'preact/hooks';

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
