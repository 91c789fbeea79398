import type { JSX } from 'preact';
import type { MessageEvent, DecisionEvent } from '../../store/conversations/conversation.js';
import { Badge, OutcomeBadge } from '../ui/badge.js';
import { FoldedText } from '../ui/folded-text.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import { path } from '../api/api.js';
import { ActionName } from '../denials/cells.js';
import { lookOf } from '../denials/effect-badge.js';

/** `warning` labels the text that proves nothing, whatever it claims. */
export const sourceLooks: Record<MessageEvent['source'], { label: string; warning?: string }> = {
  system: { label: 'System prompt' },
  user: { label: 'User' },
  tool: { label: 'Tool result', warning: 'Untrusted content' },
  document: { label: 'Document', warning: 'Untrusted content' },
  model: { label: 'Model', warning: 'Written by an agent' },
};

export function MessageItem(props: MessageEvent & { isMarked: boolean }): JSX.Element {
  const { at, source, characters, text, flags, isMarked } = props;
  const { label, warning } = sourceLooks[source];
  return (
    <li class={`talk-${source}`} aria-current={isMarked || undefined}>
      <div class="talk-who">
        <strong>{label}</strong>
        <Time at={at} seconds />
      </div>
      <div class="stack stack-tight">
        <div class={warning ? 'untrusted' : 'talk-text'}>
          {warning && <span class="untrusted-label">{warning}</span>}
          {text ? (
            <FoldedText text={text} />
          ) : (
            <span class="muted">{characters.toLocaleString()} characters</span>
          )}
        </div>
        {flags.map(({ name, score, reason }, index) => (
          <p key={index} class="talk-note">
            <Badge tone="danger" icon="alert">
              {name}
            </Badge>{' '}
            <span class="muted">score {score.toFixed(2)}</span> {reason}
          </p>
        ))}
      </div>
    </li>
  );
}

export function DecisionItem(event: DecisionEvent): JSX.Element {
  const { at, decision, action, outcome, dry_run, findings, review } = event;
  return (
    <li class="talk-decision">
      <div class="talk-who">
        <strong>{review ? 'Review' : 'Proposal'}</strong>
        <Time at={at} seconds />
      </div>
      <div class="stack stack-tight">
        <div class="row">
          <a href={path`/console/decisions/${decision}`}>
            <ActionName action={action} />
          </a>
          <OutcomeBadge outcome={outcome} />
          {dry_run && <Badge>Dry run</Badge>}
        </div>
        {findings.map(({ rule, effect, message }, index) => (
          <p key={index} class="talk-note">
            <span class="muted">
              {lookOf(effect).label} by <code>{rule}</code>:
            </span>{' '}
            <VisibleText text={message} />
          </p>
        ))}
      </div>
    </li>
  );
}
