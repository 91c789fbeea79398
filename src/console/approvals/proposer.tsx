import type { JSX } from 'preact';
import { VisibleText } from '../ui/visible-text.js';
import type { ApprovalRequest } from './approval-request.js';

export function Proposer({ request: { agent, user } }: { request: ApprovalRequest }): JSX.Element {
  return (
    <span>
      {agent !== null && (
        <>
          <VisibleText text={agent} /> <span class="muted">for</span>{' '}
        </>
      )}
      <VisibleText text={user} />
    </span>
  );
}
