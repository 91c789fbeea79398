import { checkHistoryEntry } from '../app/location.js';
import { createStore } from '../app/store.js';
import { setPerson } from './personal-store.js';
import { lastSignOut, recordSignOut } from './sign-outs.js';

const storageKey = 'countersign.token';
const seenKey = 'countersign.seen-sign-out';

export interface Session {
  readonly token?: string;
  /** Why there is no token, if there was one or should have been. */
  readonly notice?: string;
}

type TabMessage =
  { readonly kind: 'ask' } | { readonly kind: 'offer'; readonly token: string; readonly after: string };

/** The token lasts as long as its tab. */
export const session = createStore<Session>({ token: sessionStorage.getItem(storageKey) ?? undefined });

/** The last sign-out that this page has acted on. A page that comes back by Back may be behind its tab. */
let seen = sessionStorage.getItem(seenKey) ?? lastSignOut();

/** Forgets the token and all that the person typed, if any tab has signed out meanwhile. */
export function noticeSignOut(): void {
  const last = lastSignOut();
  if ((sessionStorage.getItem(seenKey) ?? last) !== last) sessionStorage.clear();
  sessionStorage.setItem(seenKey, last);
  checkHistoryEntry();
  if (seen === last) return;
  seen = last;
  setPerson(undefined);
  session.set({ token: sessionStorage.getItem(storageKey) ?? undefined });
}

/** Checks now, and at each moment at which a tab may have missed a sign-out. */
export function followSignOuts(): void {
  noticeSignOut();
  for (const event of ['storage', 'pageshow', 'focus']) addEventListener(event, noticeSignOut);
  for (const event of ['visibilitychange', 'resume']) document.addEventListener(event, noticeSignOut);
}

/** Open tabs share a session, so that a link to an approval needs no second sign-in. */
const tabs = new BroadcastChannel('countersign.session');
const tell = (message: TabMessage): void => {
  tabs.postMessage(message);
};

tabs.onmessage = ({ data }: MessageEvent<TabMessage>) => {
  noticeSignOut();
  const { token, notice } = session.get();
  if (data.kind === 'ask' && token) tell({ kind: 'offer', token, after: seen });
  if (data.kind === 'offer' && !token && !notice) startSession(data.token, data.after);
};

export function askOtherTabs(): void {
  tell({ kind: 'ask' });
}

/** `after` is what `lastSignOut()` gave when the token was asked for. A sign-out since then ends this session too. */
export function startSession(token: string, after: string): void {
  noticeSignOut();
  if (after !== seen) return;
  sessionStorage.setItem(storageKey, token);
  session.set({ token });
  tell({ kind: 'offer', token, after });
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
  recordSignOut();
  noticeSignOut();
}
