import type { JSX } from 'preact';
import { useResource } from '../api/hooks.js';
import { useQuery } from '../app/location.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Facts, Panel } from '../ui/panel.js';
import { Notice } from '../ui/notice.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import { RequestError } from '../../client/api-client.js';
import type { HistoryItem, ContractVersion } from '../../server/api/contracts/contracts.schemas.js';
import { VersionDiff } from './version-diff.js';
import { howLabels, loadVersion, shortId } from './versions.js';
import { VersionFiles } from './version-files.js';

export interface VersionViewProps {
  readonly version: ContractVersion;
  readonly activation: HistoryItem | undefined;
}

export function VersionView({ version, activation }: VersionViewProps): JSX.Element {
  const [query, setQuery] = useQuery();
  const showsChanges = query.get('view') === 'changes';
  const previous = activation?.previous;
  const choice = (label: string, view?: string): JSX.Element => (
    <Button
      variant="quiet"
      pressed={showsChanges === Boolean(view)}
      onClick={() => {
        setQuery({ view }, { replace: true });
      }}
    >
      {label}
    </Button>
  );
  return (
    <div class="stack">
      {version.altered && <AlteredWarning id={version.id} />}
      {version.suspensions.map(({ file, line, message, actions, agents_only: agentsOnly }, at) => (
        <Notice
          key={at}
          tone="danger"
          title={`Suspended${agentsOnly ? ' for agents' : ''}: ${actions.join(', ')}`}
        >
          <VisibleText text={`${file}:${line}: ${message} Publish a mended contract.`} />
        </Notice>
      ))}
      <Panel
        title={
          <>
            Version <code>{shortId(version.id)}</code>
          </>
        }
        actions={
          version.altered ? (
            <Badge tone="danger" icon="alert">
              Text does not match
            </Badge>
          ) : version.active ? (
            <Badge tone="success" icon="check">
              Active
            </Badge>
          ) : (
            <Badge>No longer active</Badge>
          )
        }
      >
        <div class="stack">
          <Facts
            facts={{
              Activated: activation && <Time at={activation.at} seconds />,
              How: activation && howLabels[activation.how],
              By: activation?.actor && <VisibleText text={activation.actor} />,
              Replaced: previous && (
                <a href={`/console/contract?id=${previous}`}>
                  <code>{shortId(previous)}</code>
                </a>
              ),
            }}
          />
          <Facts facts={{ Id: <code>{version.id}</code> }} />
        </div>
      </Panel>
      <Panel
        title={showsChanges ? 'Changes from the version before' : 'Files'}
        actions={
          <>
            {choice('Text')}
            {choice('Changes', 'changes')}
          </>
        }
        flush={!showsChanges}
      >
        {!showsChanges ? (
          <VersionFiles key={version.id} files={version.files} />
        ) : previous ? (
          <Changes version={version} previous={previous} />
        ) : (
          <EmptyState icon="document" title="Nothing came before this version">
            It is the first that this service ran.
          </EmptyState>
        )}
      </Panel>
    </div>
  );
}

function Changes({ version, previous }: { version: ContractVersion; previous: string }): JSX.Element {
  const before = useResource((signal) => loadVersion(previous, signal), [previous]);
  return (
    <Loaded resource={before}>
      {({ altered, files }) => (
        <div class="stack">
          {altered && <AlteredWarning id={previous} />}
          <VersionDiff before={files} after={version.files} />
        </div>
      )}
    </Loaded>
  );
}

function AlteredWarning({ id }: { id: string }): JSX.Element {
  return (
    <Notice tone="danger" title={`The stored text of ${shortId(id)} does not match its id`}>
      It is not the contract that was activated. It was changed in the database, and nothing is decided by the
      changed text. A replica that needs this version now starts only with the original files in --contracts.
      Find out who could write there.
    </Notice>
  );
}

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
