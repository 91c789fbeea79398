import type { JSX } from 'preact';
import { Badge } from '../ui/badge.js';
import { DecisionLink } from '../ui/decision-link.js';
import { Panel } from '../ui/panel.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import { fieldOf, type ApprovalRequest } from './approval-request.js';
import { FieldRows } from './field-rows.js';
import { NearWarnings, ProvenancePanel } from './provenance-panel.js';
import { PassagesPanel } from './passages-panel.js';
import { approversOf } from './outcome.js';
import { WriteView } from './write-view.js';

interface DetailsProps {
  readonly request: ApprovalRequest;
  /** Once a proposal is decided, the approvers that it waited for are not shown. */
  readonly isReviewed?: boolean;
}

export function RequestDetails({ request, isReviewed }: DetailsProps): JSX.Element {
  const { id, at, awaiting, approvals, input, untrusted, supplied, writes, calls = [] } = request;
  return (
    <>
      <NearWarnings request={request} />
      <Panel title="Why it was held" flush>
        <ul class="holds">
          {awaiting.map((hold, index) => (
            <li key={index}>
              <div>
                <strong>{hold.message}</strong> <code class="muted small">{hold.rule}</code>
              </div>
              {!isReviewed && <Badge tone="warning">Needs {approversOf(hold)}</Badge>}
            </li>
          ))}
          {approvals.map((approval, index) => (
            <li key={`approved ${index}`}>
              <div>
                <code class="small">{approval.rule}</code> was approved by <VisibleText text={approval.by} />,{' '}
                <Time at={approval.at} />
              </div>
              <Badge tone="success" icon="check">
                Approved
              </Badge>
            </li>
          ))}
          <li class="small">
            <div>
              <span class="muted">Proposed by</span> <Proposer request={request} />
              <span class="muted">
                {' · '}
                <Time at={at} />
              </span>
            </div>
            <span class="muted">
              <DecisionLink id={id} />
            </span>
          </li>
        </ul>
      </Panel>
      <ProvenancePanel request={request} />
      {request.conversation && !isReviewed && <PassagesPanel id={id} conversation={request.conversation} />}
      {supplied && (Object.keys(input).length > 0 || request.withheld) && (
        <Panel title="Input" flush>
          <FieldRows
            values={input}
            originOf={(name) => fieldOf(untrusted, name)}
            currencies={request.currencies}
            supplied={supplied}
            withheld={request.withheld}
          />
        </Panel>
      )}
      {writes.map((write, index) => (
        <WriteView key={index} write={write} />
      ))}
      {calls.map((call) => (
        <Panel
          key={call.id}
          flush
          title={
            <span class="row">
              <Badge tone="accent">Call</Badge> {call.operation}
            </span>
          }
        >
          <FieldRows
            values={call.arguments}
            withheld={call.withheld}
            currencies={call.currencies}
            originOf={(name) => fieldOf(call.untrusted, name)}
          />
          <p class="panel-note">These go to another system.</p>
        </Panel>
      ))}
    </>
  );
}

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
