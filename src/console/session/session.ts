import { createStore } from '../app/store.js';

const storageKey = 'countersign.token';

export interface Session {
  readonly token?: string;
  /** Why there is no token, if there was one or should have been. */
  readonly notice?: string;
}

type TabMessage = { readonly kind: 'ask' } | { readonly kind: 'offer' | 'sign-out'; readonly token?: string };

/** The token lasts as long as its tab. */
export const session = createStore<Session>({ token: sessionStorage.getItem(storageKey) ?? undefined });

/** Open tabs share a session, so that a link to an approval needs no second sign-in. */
const tabs = new BroadcastChannel('countersign.session');
const tell = (message: TabMessage): void => {
  tabs.postMessage(message);
};

tabs.onmessage = ({ data }: MessageEvent<TabMessage>) => {
  const { token, notice } = session.get();
  if (data.kind === 'ask' && token) tell({ kind: 'offer', token });
  if (data.kind === 'offer' && data.token && !token && !notice) startSession(data.token);
  if (data.kind === 'sign-out' && token && data.token === token) endSession();
};

export function askOtherTabs(): void {
  tell({ kind: 'ask' });
}

export function startSession(token: string): void {
  sessionStorage.setItem(storageKey, token);
  session.set({ token });
  tell({ kind: 'offer', token });
}

export function endSession(notice?: string): void {
  sessionStorage.removeItem(storageKey);
  session.set({ notice });
}

const signedOutKey = 'countersign.signed-out';

/** The provider's own session outlives ours, and would let the next person at this browser straight back in. */
export const mustAskForCredentials = {
  get: (): boolean => localStorage.getItem(signedOutKey) !== null,
  clear(): void {
    localStorage.removeItem(signedOutKey);
  },
};

export function signOut(): void {
  localStorage.setItem(signedOutKey, 'true');
  tell({ kind: 'sign-out', token: session.get().token });
  endSession();
}
