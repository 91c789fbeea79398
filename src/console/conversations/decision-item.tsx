import type { JSX } from 'preact';
import type { DecisionEvent } from '../../store/conversations/conversation.js';
import { path } from '../api/api.js';
import { ActionName } from '../denials/cells.js';
import { lookOf } from '../denials/effect-badge.js';
import { Badge } from '../ui/badge.js';
import { OutcomeBadge } from '../ui/outcome-badge.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';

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
