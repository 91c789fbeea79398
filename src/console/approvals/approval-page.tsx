import './approvals.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api, path, type Listing } from '../api/api.js';
import { RequestError } from '../../client/api-client.js';
import type { Decision } from '../api/decision.js';
import { useResource } from '../api/hooks.js';
import type { PageProps } from '../app/location.js';
import { Page } from '../ui/page.js';
import { Panel } from '../ui/panel.js';
import { Result } from '../ui/notice.js';
import { EmptyState, Loaded } from '../ui/states.js';
import type { ApprovalRequest } from './approval-request.js';
import { CommittedBalances, Outcome, type Verdict } from './outcome.js';
import { RequestDetails } from './request-details.js';
import { FrozenWarning, ReviewBar } from './review-bar.js';
import { TimeLeft } from './time-left.js';

const refreshMs = 5000;

/** The approval request if this person can still review it, or else the decision. Neither, if they may not see it. */
interface Found {
  readonly request?: ApprovalRequest;
  readonly decision?: Decision;
}

interface Reviewed {
  readonly request: ApprovalRequest;
  /** The answer to the review. */
  readonly decision: Decision;
  readonly verdict: Verdict;
}

export function ApprovalPage({ id }: PageProps): JSX.Element {
  const [reviewed, setReviewed] = useState<Reviewed>();
  const found = useResource((signal) => find(id, signal), [id, reviewed], { refreshMs });
  const request = reviewed?.request ?? found.data?.request;
  return (
    <Page
      narrow
      title={request?.action ?? found.data?.decision?.action ?? 'Approval'}
      description={request?.description}
      back={{ href: '/console/approvals', label: 'Approvals' }}
      actions={request && !reviewed && <TimeLeft until={request.expires_at} />}
    >
      {reviewed ? (
        <>
          <Result>
            <Outcome decision={latest(reviewed, found.data)} asked={reviewed} />
          </Result>
          <CommittedBalances request={reviewed.request} decision={latest(reviewed, found.data)} />
          <RequestDetails request={reviewed.request} isReviewed />
        </>
      ) : (
        <Loaded resource={found}>
          {({ decision }) => {
            if (!request) return decision ? <Outcome decision={decision} /> : <NotFound />;
            return (
              <>
                {request.frozen && <FrozenWarning />}
                <RequestDetails request={request} />
                <ReviewBar
                  request={request}
                  onReviewed={(verdict, answer) => {
                    setReviewed({ request, verdict, decision: answer });
                  }}
                />
              </>
            );
          }}
        </Loaded>
      )}
    </Page>
  );
}

/** After a review, other approvals and calls may still be under way. */
function latest({ decision }: Reviewed, found: Found | undefined): Decision {
  return found?.decision ?? decision;
}

async function find(id: string, signal: AbortSignal): Promise<Found> {
  const { items } = await api.get<Listing<ApprovalRequest>>('/v1/approvals', { query: { id }, signal });
  if (items[0]) return { request: items[0] };
  try {
    const decision = await api.get<Decision>(path`/v1/proposals/${id}`, { signal });
    return decision.dry_run ? {} : { decision };
  } catch (error) {
    if (error instanceof RequestError && error.status === 404) return {};
    throw error;
  }
}

function NotFound(): JSX.Element {
  return (
    <Panel flush>
      <EmptyState icon="lock" title="This is not yours to approve">
        There is no such proposal, or it needs someone else. Check that you are signed in as the right person.
      </EmptyState>
    </Panel>
  );
}
