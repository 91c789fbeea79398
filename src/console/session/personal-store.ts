import { createStore, type Store } from '../app/store.js';

const personKey = 'countersign.person';
const keptPrefix = 'countersign.kept.';

const resets: (() => void)[] = [];
let person = sessionStorage.getItem(personKey) ?? undefined;

/** A store for what a person typed. It outlasts an expired token, but not a sign-out or a change of person. */
export function createPersonalStore<Value>(initial: Value): Store<Value> {
  const store = createStore(initial);
  resets.push(() => {
    store.set(initial);
  });
  return store;
}

/** A personal store that also outlasts a reload, and so the trip to the identity provider. */
export function createKeptStore<Value>(name: string): Store<Value | undefined> & { isKept: () => boolean } {
  const key = keptPrefix + name;
  const store = createPersonalStore<Value | undefined>(undefined);
  store.set((JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined) as Value | undefined);
  function set(value: Value | undefined): void {
    store.set(value);
    try {
      sessionStorage.setItem(key, JSON.stringify(value ?? null));
    } catch {
      // It is too large for the browser's storage, and an older value must not come back in its place.
      sessionStorage.removeItem(key);
    }
  }
  return { ...store, set, isKept: () => sessionStorage.getItem(key) !== null };
}

/** Says who is at this tab: `undefined` after a sign-out. */
export function setPerson(id: string | undefined): void {
  if (id === person) return;
  person = id;
  for (const key of Object.keys(sessionStorage))
    if (key.startsWith(keptPrefix)) sessionStorage.removeItem(key);
  if (id !== undefined) sessionStorage.setItem(personKey, id);
  for (const reset of resets) reset();
}
