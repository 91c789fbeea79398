import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside any component. */
export interface Store<Value> {
  readonly get: () => Value;
  readonly set: (value: Value) => void;
  /** The value, in a component that renders again when it changes. */
  readonly use: () => Value;
}

export function createStore<Value>(initial: Value): Store<Value> {
  let current = initial;
  const listeners = new Set<(value: Value) => void>();
  return {
    get: () => current,
    set(value) {
      current = value;
      for (const listener of listeners) listener(value);
    },
    use() {
      const [, show] = useState(current);
      useLayoutEffect(() => {
        listeners.add(show);
        show(current);
        return () => listeners.delete(show);
      }, []);
      return current;
    },
  };
}
