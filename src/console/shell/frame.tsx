import './frame.css';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useLocation } from '../app/location.js';
import { matchRoute, routes } from '../app/routes.js';
import { useMe } from '../session/me.js';
import { signOut } from '../session/session.js';
import { Button } from '../ui/button.js';
import { Icon } from '../ui/icon.js';
import { VisibleText } from '../ui/visible-text.js';
import { Brand } from './brand.js';
import { chooseTheme, useTheme } from './theme.js';

export function Frame({ children }: { children: ComponentChildren }): JSX.Element {
  const me = useMe();
  const { pathname } = useLocation();
  const route = matchRoute(pathname)?.route;
  const current = route?.under ?? route?.path;
  const otherTheme = useTheme() === 'dark' ? 'light' : 'dark';
  const main = useRef<HTMLElement>(null);
  const lastPage = useRef(route && pathname);

  // As after a real page load, the keyboard carries on from the new page's start.
  useEffect(() => {
    if (lastPage.current) main.current?.focus({ preventScroll: true });
    lastPage.current = pathname;
  }, [pathname]);

  return (
    <div class="frame">
      <a class="skip-link" href="#main">
        Skip to content
      </a>
      <header class="sidebar">
        <Brand />
        <nav class="nav" aria-label="Console">
          {routes.map(
            ({ path, title, icon, isFor }) =>
              icon &&
              isFor(me) && (
                <a key={path} href={path} aria-current={path === current ? 'page' : undefined}>
                  <Icon name={icon} />
                  {title}
                </a>
              ),
          )}
        </nav>
        <div class="account">
          <div class="account-name">
            <strong title={me.user_name}>
              <VisibleText text={me.user_name} />
            </strong>
            {me.tenant && (
              <span title={me.tenant.name}>
                <VisibleText text={me.tenant.name} />
              </span>
            )}
            <span title={me.roles.join(', ')}>{me.roles.join(', ') || 'No roles'}</span>
          </div>
          <Button
            variant="quiet"
            icon={otherTheme === 'dark' ? 'moon' : 'sun'}
            label={`Use the ${otherTheme} theme`}
            onClick={() => {
              chooseTheme(otherTheme);
            }}
          />
          <Button variant="quiet" icon="exit" label="Sign out" onClick={signOut} />
        </div>
      </header>
      <main id="main" tabIndex={-1} ref={main}>
        {children}
      </main>
    </div>
  );
}
