import type { JSX } from 'preact';
import type { ShownPassage } from '../../server/api/approvals/approvals.schemas.js';
import { api, path } from '../api/api.js';
import { useResource } from '../api/hooks.js';
import { sourceLooks } from '../conversations/timeline-items.js';
import { holds, useMe } from '../session/me.js';
import { Badge } from '../ui/badge.js';
import { ErrorNotice } from '../ui/notice.js';
import { Panel } from '../ui/panel.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';

/** The messages that a held proposal's untrusted values came from, and those that were flagged. */
export function PassagesPanel({
  id,
  conversation,
}: {
  id: string;
  conversation: string;
}): JSX.Element | null {
  const { data, error } = useResource(
    (signal) => api.get<{ items: ShownPassage[] }>(path`/v1/approvals/${id}/passages`, { signal }),
    [id],
  );
  if (!data?.items.length)
    return <ErrorNotice error={error} title="The messages behind it could not be loaded" />;
  return (
    <Panel title="The messages behind it">
      <div class="stack">
        {data.items.map((passage, index) => (
          <Passage key={index} {...passage} conversation={conversation} />
        ))}
      </div>
    </Panel>
  );
}

function Passage(props: ShownPassage & { conversation: string }): JSX.Element {
  const { conversation, at, source, flags, paths, cursor, text } = props;
  const me = useMe();
  const { label, warning = 'Flagged' } = sourceLooks[source];
  const query = new URLSearchParams({ marked: 'first', ...(cursor && { cursor }) }).toString();
  return (
    <div class="stack stack-tight">
      <div class="row">
        <strong>{label}</strong>
        <Time at={at} seconds />
        {paths.length > 0 && (
          <span>
            holds the value of{' '}
            <code>
              <VisibleText text={paths.join(', ')} />
            </code>
          </span>
        )}
        {flags.map((name) => (
          <Badge key={name} tone="danger" icon="alert">
            {name}
          </Badge>
        ))}
        {holds(me, 'audit.read') && (
          <a href={`${path`/console/conversations/${conversation}`}?${query}`}>See it in the conversation</a>
        )}
      </div>
      {text ? (
        <div class="untrusted passage">
          <span class="untrusted-label">{warning}</span>
          <VisibleText text={text.before} />
          {text.match && (
            <mark>
              <VisibleText text={text.match} />
            </mark>
          )}
          <VisibleText text={text.after} />
        </div>
      ) : (
        <p class="muted small">
          {holds(me, 'conversation.read')
            ? 'Its text was erased when the conversation ended.'
            : 'Reading its text needs the grant conversation.read.'}
        </p>
      )}
    </div>
  );
}
