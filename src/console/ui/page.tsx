import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { asLastSeen } from '../app/location.js';
import { Icon } from './icon.js';

interface PageProps {
  readonly title: string;
  readonly description?: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly back?: { readonly href: string; readonly label: string };
  /** For a page that is read from top to bottom. */
  readonly narrow?: boolean;
  readonly children: ComponentChildren;
}

export function Page({ title, description, actions, back, narrow, children }: PageProps): JSX.Element {
  useEffect(() => {
    document.title = `${title} · Countersign`;
  }, [title]);
  return (
    <div class={narrow ? 'page page-narrow' : 'page'}>
      {back && (
        <a class="page-back" href={asLastSeen(back.href)}>
          <Icon name="back" />
          {back.label}
        </a>
      )}
      <div class="page-header">
        <div>
          <h1>{title}</h1>
          {description && <p>{description}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}
