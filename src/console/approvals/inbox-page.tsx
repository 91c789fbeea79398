import './approvals.css';
import type { JSX } from 'preact';
import { path } from '../api/api.js';
import { useListing } from '../api/hooks.js';
import { Badge } from '../ui/badge.js';
import { Page } from '../ui/page.js';
import { Pager } from '../ui/pager.js';
import { Panel } from '../ui/panel.js';
import { EmptyState, Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import { currencyOf, ValueView } from '../ui/value-view.js';
import { fieldOf, type ApprovalRequest } from './approval-request.js';
import { Proposer } from './request-details.js';
import { ProvenanceBadges } from './provenance-panel.js';
import { TimeLeft } from './time-left.js';

const maxSummaryValues = 3;
const maxSummaryCharacters = 24;

export function InboxPage(): JSX.Element {
  const inbox = useListing<ApprovalRequest>('/v1/approvals');
  return (
    <Page
      title="Approvals"
      description="Proposals that the contract holds until you decide, oldest first."
      narrow
    >
      <Panel flush>
        <Loaded resource={inbox}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState icon="inbox" title="Nothing is waiting for you">
                When a rule holds a proposal that you may approve, it appears here.
              </EmptyState>
            ) : (
              <ul class="inbox" aria-label="Held proposals">
                {items.map((request) => (
                  <InboxItem key={request.id} request={request} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Panel>
      <Pager next={inbox.data?.next_cursor} />
    </Page>
  );
}

function InboxItem({ request }: { request: ApprovalRequest }): JSX.Element {
  const { id, action, at, expires_at, awaiting, approvals, input, untrusted } = request;
  // An agent's own words are shown only where there is room to mark them.
  const summary = Object.entries(input)
    .filter(([name]) => !fieldOf(untrusted, name))
    .filter(([, value]) => typeof value !== 'object' && String(value).length <= maxSummaryCharacters)
    .slice(0, maxSummaryValues);
  return (
    <li>
      <div class="inbox-what">
        <div class="row">
          <a href={path`/console/approvals/${id}`}>{action}</a>
          {approvals.length > 0 && <Badge tone="success">Partly approved</Badge>}
          {request.frozen && (
            <Badge tone="info" icon="snowflake">
              Agent frozen
            </Badge>
          )}
        </div>
        <div class="small">
          <Proposer request={request} />
          <span class="muted">
            {' · '}
            <Time at={at} />
          </span>
        </div>
      </div>
      <div class="inbox-why">
        {summary.length > 0 && (
          <dl class="inbox-values">
            {summary.map(([name, value]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  <ValueView value={value} currency={currencyOf(request.currencies, name)} />
                </dd>
              </div>
            ))}
          </dl>
        )}
        <p class="muted small">{awaiting.map(({ message }) => message).join(' ')}</p>
        <ProvenanceBadges request={request} />
      </div>
      <TimeLeft until={expires_at} />
    </li>
  );
}
