import type { JSX } from 'preact';
import { useEffect, useErrorBoundary } from 'preact/hooks';
import { useResource } from '../api/hooks.js';
import { useMe } from '../session/me.js';
import { Page } from '../ui/page.js';
import { EmptyState, ErrorState, Loading } from '../ui/states.js';
import { navigate, useLocation } from './location.js';
import { matchRoute, routes, type Route } from './routes.js';

/** The page that the address names. */
export function Outlet(): JSX.Element {
  const me = useMe();
  const { pathname } = useLocation();
  const match = matchRoute(pathname);
  const isRoot = /^\/console\/?$/.test(pathname);
  const home = routes.find((route) => route.icon && route.isFor(me));
  useEffect(() => {
    if (isRoot && home) navigate(home.path, { replace: true });
  }, [isRoot, home]);

  if (match?.route.isFor(me)) return <LazyPage key={pathname} {...match} />;
  if (isRoot && home) return <Loading />;
  if (!match && !isRoot) {
    return (
      <Page title="Page not found">
        <EmptyState icon="search" title="There is no page at this address">
          <a href="/console">Go to the start</a>
        </EmptyState>
      </Page>
    );
  }
  return (
    <Page title={match?.route.title ?? 'No access'}>
      <EmptyState icon="lock" title={`Your roles do not open ${match ? 'this' : 'any'} page`}>
        {me.kind === 'human'
          ? 'The contract says what each role may see. Ask whoever manages it for the grant.'
          : `The console is for people, and this token's kind is ${me.kind}.`}
      </EmptyState>
    </Page>
  );
}

function LazyPage({ route, id }: { route: Route; id: string }): JSX.Element {
  const code = useResource(route.load, [route]);
  const [failure] = useErrorBoundary() as [unknown, unknown];
  const error = code.error ?? failure;
  if (error) {
    // After an upgrade the old page's code is gone, and only a fresh load finds the new.
    const reload = (): void => {
      location.reload();
    };
    return (
      <Page title={route.title}>
        <ErrorState error={error} onRetry={reload} />
      </Page>
    );
  }
  return code.data ? <code.data id={id} /> : <Loading />;
}
