import type { JSX } from 'preact';
import { api } from '../api/api.js';
import { useResource } from '../api/hooks.js';
import { isSigningIn } from '../session/arrival.js';
import { MeContext, type Me } from '../session/me.js';
import { setPerson } from '../session/personal-store.js';
import { session } from '../session/session.js';
import { SignInPage } from '../session/sign-in-page.js';
import { Frame } from '../shell/frame.js';
import { EmptyState, ErrorState } from '../ui/states.js';
import { Outlet } from './outlet.js';

/** How soon a page left open notices that its token has expired, or that its grants have changed. */
const meRefreshMs = 30_000;

export function App(): JSX.Element {
  const { token, notice } = session.use();
  if (isSigningIn.use()) return <SigningIn />;
  return token ? <SignedIn key={token} /> : <SignInPage notice={notice} />;
}

function SignedIn(): JSX.Element {
  const me = useResource((signal) => api.get<Me>('/v1/me', { signal }), [], { refreshMs: meRefreshMs });
  if (!me.data && !me.error) return <SigningIn />;
  if (!me.data)
    return (
      <main>
        <ErrorState error={me.error} onRetry={me.reload} />
      </main>
    );
  setPerson(me.data.id);
  return (
    <MeContext.Provider value={me.data}>
      <Frame>
        <Outlet />
      </Frame>
    </MeContext.Provider>
  );
}

function SigningIn(): JSX.Element {
  return (
    <main aria-live="polite">
      <EmptyState icon="clock" title="Signing you in">
        Your sign-in is being checked. If the identity provider is slow, this can take some seconds.
      </EmptyState>
    </main>
  );
}
