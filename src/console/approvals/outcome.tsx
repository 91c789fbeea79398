import type { JSX } from 'preact';
import { whyDenied, type Decision } from '../api/decision.js';
import type { Tone } from '../ui/badge.js';
import { Notice } from '../ui/notice.js';
import { VisibleText } from '../ui/visible-text.js';
import { Panel } from '../ui/panel.js';
import type { AwaitedApproval } from '../../core/decision/present.js';
import { fieldOf, type ApprovalRequest } from './approval-request.js';
import { FieldRows } from './field-rows.js';

export type Verdict = 'approve' | 'reject';

const endings = new Map<string, [Tone, string]>([
  ['rejected', ['neutral', 'Rejected']],
  ['expired', ['warning', 'Expired']],
  ['stale', ['warning', 'Not carried out: things changed while it waited']],
]);

/** The finding's own message speaks to the proposer. */
const staleExplanation = 'The approval does not cover what it would do now, so it must be proposed again.';

const callStates = new Map([
  ['queued', 'is being sent'],
  ['unknown', 'may or may not have happened'],
]);

/** How a proposal stands. `verdict` is what this person has just asked for, which may have come too late. */
export function Outcome({ decision, verdict }: { decision: Decision; verdict?: Verdict }): JSX.Element {
  const { outcome, findings, awaiting = [], calls = [] } = decision;
  if (outcome === 'allowed') {
    const isLate = verdict === 'reject';
    const isSound = calls.every(({ state }) => state === 'queued' || state === 'succeeded');
    return (
      <Notice
        tone={isLate || !isSound ? 'warning' : 'success'}
        title={isLate ? 'Too late to reject: it was already approved' : verdict ? 'Approved' : 'Allowed'}
      >
        The proposal is committed.
        {calls.map(({ id, operation, state }) => (
          <p key={id}>
            The call <code>{operation}</code> {callStates.get(state) ?? state}.
          </p>
        ))}
      </Notice>
    );
  }
  if (outcome === 'pending') {
    return (
      <Notice
        tone="info"
        title={verdict ? 'Your approval is recorded, and it needs another' : 'Waiting for someone else'}
      >
        Nothing is written yet.
        {awaiting.map((hold, index) => (
          <p key={index}>
            <code>{hold.rule}</code> waits for {approversOf(hold)}.
          </p>
        ))}
      </Notice>
    );
  }
  const ending = findings.find(({ stage, effect }) => stage === 'approval' && effect === 'deny')?.rule ?? '';
  const [tone, title] = endings.get(ending) ?? ['danger', 'Not carried out: the contract denies it'];
  return (
    <Notice tone={tone} title={title}>
      <VisibleText text={ending === 'stale' ? staleExplanation : whyDenied(decision)} /> Nothing was written
      or sent.
    </Notice>
  );
}

export function approversOf({ approvers, when, count }: AwaitedApproval): string {
  const roles = approvers.map((name) => (name === 'user' ? 'the user it acts for' : name)).join(' or ');
  return `${count ? `${count} people of ` : ''}${roles}${when ? ` where ${when}` : ''}`;
}

/** Where each running balance came to stand, which may not be where it would have when it was proposed. */
export function CommittedBalances(props: { request: ApprovalRequest; decision: Decision }): JSX.Element {
  const { request, decision } = props;
  return (
    <>
      {decision.records.map(({ entity, id, data, untrusted }) => {
        const running = request.writes.flatMap((write) =>
          write.entity === entity && write.id === id ? (write.running ?? []) : [],
        );
        const figures = Object.entries(data).filter(([name]) => running.includes(name));
        return (
          figures.length > 0 && (
            <Panel
              key={`${entity}/${id}`}
              title={
                <>
                  As committed: {entity} <VisibleText text={id} />
                </>
              }
              flush
            >
              <FieldRows values={Object.fromEntries(figures)} originOf={(name) => fieldOf(untrusted, name)} />
            </Panel>
          )
        );
      })}
    </>
  );
}
