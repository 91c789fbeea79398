import { createStore, type Store } from '../app/store.js';

const resets: (() => void)[] = [];
let person: string | undefined;

/** A store for what a person typed. It outlasts an expired token, but not a sign-out or a change of person. */
export function createPersonalStore<Value>(initial: Value): Store<Value> {
  const store = createStore(initial);
  resets.push(() => {
    store.set(initial);
  });
  return store;
}

/** Says who is at this tab: `undefined` after a sign-out. */
export function setPerson(id: string | undefined): void {
  if (id === person) return;
  person = id;
  for (const reset of resets) reset();
}
