import './sign-in.css';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { ProviderMethod, SignInMethod } from '../../server/api/console/sign-in-method.js';
import { api } from '../api/api.js';
import { useAction, useResource } from '../api/hooks.js';
import { Brand } from '../shell/brand.js';
import { Button } from '../ui/button.js';
import { ErrorNotice, Notice } from '../ui/notice.js';
import { Loaded } from '../ui/states.js';
import { rememberDestination } from './arrival.js';

export function SignInPage({ notice }: { notice?: string }): JSX.Element {
  const method = useResource((signal) => api.get<SignInMethod>('/console/sign-in', { signal }), []);
  useEffect(() => {
    document.title = 'Sign in · Countersign';
    rememberDestination();
  }, []);
  return (
    <main class="sign-in">
      <Brand />
      <div class="panel stack">
        <h1>Sign in</h1>
        {notice && (
          <Notice tone="warning" title="You are not signed in">
            {notice}
          </Notice>
        )}
        {!method.data && !method.error && (
          <p class="muted">Finding out how to sign in. A slow identity provider is given five seconds.</p>
        )}
        <Loaded resource={method}>
          {(found) => {
            if (found.method === 'oidc') return <ByProvider method={found} />;
            return found.method === 'link' ? <ByLink /> : <Unavailable reason={found.reason} />;
          }}
        </Loaded>
      </div>
    </main>
  );
}

function ByProvider({ method }: { method: ProviderMethod }): JSX.Element {
  const leave = useAction(async () => (await import('./oidc.js')).leaveForProvider(method));
  return (
    <>
      <p class="muted">
        Use your organisation's account at {new URL(method.provider.issuer).host}. Your roles there decide
        what you see here.
      </p>
      <ErrorNotice error={leave.error} />
      <Button variant="primary" busy={leave.busy} onClick={leave.run}>
        Continue to sign in
      </Button>
    </>
  );
}

function ByLink(): JSX.Element {
  return (
    <>
      <p class="muted">
        This service has no identity provider. In the folder where it runs, ask for a one-time link, and open
        it in this browser.
      </p>
      <code class="sign-in-command">npx countersign console</code>
    </>
  );
}

function Unavailable({ reason }: { reason: string }): JSX.Element {
  // The page may call the provider only if the service could reach it when the page was loaded.
  const reload = (): void => {
    location.reload();
  };
  return (
    <>
      <Notice tone="danger">{reason}</Notice>
      <Button onClick={reload}>Try again</Button>
    </>
  );
}
