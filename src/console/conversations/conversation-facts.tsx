import type { JSX } from 'preact';
import type { ConversationSummary, Pins } from '../../store/conversations/conversation.js';
import { Badge } from '../ui/badge.js';
import { VisibleText } from '../ui/visible-text.js';

export function PinList({ pins }: { pins: Pins }): JSX.Element {
  const entries = Object.entries(pins);
  if (entries.length === 0) return <span class="muted">None</span>;
  return (
    <>
      {entries.map(([entity, ids]) => (
        <div key={entity}>
          <span class="muted">{entity}</span> <VisibleText text={ids.join(', ') || '(no record)'} />
        </div>
      ))}
    </>
  );
}

export function StateBadges({ ended, tainted }: ConversationSummary): JSX.Element {
  return (
    <span class="row">
      {ended ? <Badge>Ended</Badge> : <Badge tone="success">Open</Badge>}
      {tainted && (
        <Badge tone="warning" icon="alert" title="The agent has read untrusted content">
          Tainted
        </Badge>
      )}
    </span>
  );
}
