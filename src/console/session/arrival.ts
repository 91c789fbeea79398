import { api } from '../api/api.js';
import { navigate } from '../app/location.js';
import { createStore } from '../app/store.js';
import { messageOf } from '../ui/notice.js';
import { askOtherTabs, endSession, session, startSession } from './session.js';
import { lastSignOut } from './sign-outs.js';

const destinationKey = 'countersign.destination';

export const isSigningIn = createStore(false);

/** Where to go once signed in. It is never taken from a URL's parameters, so no link can redirect a person. */
export function rememberDestination(): void {
  sessionStorage.setItem(destinationKey, location.pathname + location.search);
}

/** Signs in with a one-time link or the provider's answer, if the address holds one. */
export function arrive(): void {
  const { pathname, searchParams, hash } = new URL(location.href);
  const link = new URLSearchParams(hash.slice(1)).get('link');
  if (link !== null) {
    complete(async () => (await api.post<{ token: string }>('/console/sign-in', { body: { link } })).token);
  } else if (pathname === '/console/callback') {
    complete(async () => (await import('./oidc.js')).exchangeCode(searchParams));
  } else if (!session.get().token) askOtherTabs();
}

function complete(getToken: () => Promise<string>): void {
  // The secret leaves the address bar before anything else happens.
  navigate(sessionStorage.getItem(destinationKey) ?? '/console', { replace: true });
  sessionStorage.removeItem(destinationKey);
  isSigningIn.set(true);
  const after = lastSignOut();
  void getToken()
    .then(
      (token) => {
        startSession(token, after);
      },
      (error: unknown) => {
        // Otherwise any page could end a session, by a link that fails.
        if (!session.get().token) endSession(messageOf(error));
      },
    )
    .finally(() => {
      isSigningIn.set(false);
    });
}
