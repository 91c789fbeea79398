import type { JSX } from 'preact';
import { RequestError } from '../../client/api-client.js';
import { Panel } from '../ui/panel.js';
import { EmptyState } from '../ui/states.js';

export function isUnknownVersion(error: unknown): boolean {
  return error instanceof RequestError && error.status === 404;
}

export function UnknownVersion(): JSX.Element {
  return (
    <Panel>
      <EmptyState icon="search" title="No version with this id has been active">
        <a href="/console/contract">See the active version</a>
      </EmptyState>
    </Panel>
  );
}
