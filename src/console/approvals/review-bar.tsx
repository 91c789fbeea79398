import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api, path, type Listing } from '../api/api.js';
import { whyDenied, type Decision } from '../api/decision.js';
import { useAction } from '../api/hooks.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { Field } from '../ui/field.js';
import { Notice } from '../ui/notice.js';
import type { ApprovalRequest } from './approval-request.js';
import { NearWarnings } from './provenance-panel.js';
import type { Verdict } from './outcome.js';
import { Proposer } from './request-details.js';

interface ReviewProps {
  readonly request: ApprovalRequest;
  readonly onReviewed: (verdict: Verdict, decision: Decision) => void;
}

const whyNotWhileFrozen =
  'Approving it now would deny it for good. It can wait until the freeze is lifted, or you can reject it.';

export function FrozenWarning(): JSX.Element {
  return (
    <Notice tone="warning" title="Its agent is frozen">
      {whyNotWhileFrozen}
    </Notice>
  );
}

export function ReviewBar(props: ReviewProps): JSX.Element {
  const [verdict, setVerdict] = useState<Verdict>();
  const ask = (asked?: Verdict) => () => {
    setVerdict(asked);
  };
  return (
    <div class="review-bar">
      <p class="muted small">Your decision is logged under your name.</p>
      <Button icon="close" onClick={ask('reject')}>
        Reject
      </Button>
      <Button icon="check" variant="primary" disabled={props.request.frozen} onClick={ask('approve')}>
        Approve
      </Button>
      {verdict && <Confirmation {...props} verdict={verdict} onClose={ask()} />}
    </div>
  );
}

function Confirmation(props: ReviewProps & { verdict: Verdict; onClose: () => void }): JSX.Element {
  const { request, verdict, onReviewed, onClose } = props;
  const [reason, setReason] = useState('');
  const review = useAction(async () => {
    if (verdict === 'approve') await requireUnfrozen(request);
    const body = verdict === 'reject' ? { reason } : undefined;
    const decision = await api.post<Decision>(path`/v1/proposals/${request.id}/${verdict}`, { body });
    // A denial with another id refuses this review alone, and the proposal is still held.
    if (decision.id !== request.id) throw new Error(whyDenied(decision));
    onReviewed(verdict, decision);
  });
  const isApproval = verdict === 'approve';
  const label = isApproval ? 'Approve' : 'Reject';
  return (
    <Dialog
      title={`${label} ${request.action}?`}
      confirmLabel={label}
      danger={!isApproval}
      action={review}
      onClose={onClose}
    >
      <p>
        Proposed by <Proposer request={request} />.
      </p>
      {isApproval && <NearWarnings request={request} />}
      {!isApproval && (
        <Field label="Reason" hint="Optional. The agent is told it." value={reason} onChange={setReason} />
      )}
      <p class="muted">
        {isApproval
          ? 'With its last approval it is checked again, and carried out only if it still does what you were shown.'
          : 'Nothing is written or sent, and the same proposal is denied until this one would have expired.'}
      </p>
    </Dialog>
  );
}

/** The freeze may be newer than the page. */
async function requireUnfrozen({ id }: ApprovalRequest): Promise<void> {
  const { items } = await api.get<Listing<ApprovalRequest>>('/v1/approvals', { query: { id } });
  if (items[0]?.frozen) throw new Error(`Its agent is frozen. ${whyNotWhileFrozen}`);
}
