import type { ComponentChildren, JSX } from 'preact';
import { RequestError } from '../../client/api-client.js';
import type { Resource } from '../api/hooks.js';
import { Button } from './button.js';
import { Icon, type IconName } from './icon.js';
import { ErrorNotice, messageOf } from './notice.js';

interface EmptyStateProps {
  readonly icon?: IconName;
  readonly title: string;
  readonly action?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export function EmptyState({ icon = 'info', title, action, children }: EmptyStateProps): JSX.Element {
  return (
    <div class="state tone-neutral">
      <span class="state-icon">
        <Icon name={icon} />
      </span>
      <strong>{title}</strong>
      <div class="state-text">{children}</div>
      {action}
    </div>
  );
}

export function ErrorState({ error, onRetry }: { error: unknown; onRetry?: () => void }): JSX.Element {
  return (
    <div class="state tone-danger" role="alert">
      <span class="state-icon">
        <Icon name="alert" />
      </span>
      <strong>This could not be loaded</strong>
      <div class="state-text">{messageOf(error)}</div>
      {onRetry && <Button onClick={onRetry}>Try again</Button>}
    </div>
  );
}

export function Loading({ rows = 4 }: { rows?: number }): JSX.Element {
  return (
    <div class="loading" role="status">
      <span class="visually-hidden">Loading</span>
      {Array.from({ length: rows }, (_, row) => (
        <span key={row} class="loading-bar" />
      ))}
    </div>
  );
}

interface LoadedProps<Data> {
  readonly resource: Resource<Data>;
  readonly children: (data: Data) => ComponentChildren;
}

/** A resource's data, or the state that stands in for it. */
export function Loaded<Data>({ resource, children }: LoadedProps<Data>): JSX.Element {
  const { data, error, reload } = resource;
  if (data === undefined && error instanceof RequestError && (error.status === 400 || error.status === 404)) {
    return (
      <EmptyState icon="search" title="There is nothing at this address">
        {error.message} Check that the link is whole.
      </EmptyState>
    );
  }
  if (data === undefined) return error ? <ErrorState error={error} onRetry={reload} /> : <Loading />;
  return (
    <>
      <ErrorNotice error={error} title="This may be out of date" />
      {children(data)}
    </>
  );
}
