import { createStore } from '../app/store.js';

const storageKey = 'countersign.token';

export interface Session {
  readonly token?: string;
  /** Why there is no token, if there was one or should have been. */
  readonly notice?: string;
}

/** The token lasts as long as its tab. */
export const session = createStore<Session>({ token: sessionStorage.getItem(storageKey) ?? undefined });

export function startSession(token: string): void {
  sessionStorage.setItem(storageKey, token);
  session.set({ token });
}

export function endSession(notice?: string): void {
  sessionStorage.removeItem(storageKey);
  session.set({ notice });
}
