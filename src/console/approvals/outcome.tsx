import type { JSX } from 'preact';
import { whyDenied, type Decision } from '../api/decision.js';
import { CallAnswer } from '../calls/call-answer.js';
import { useMe } from '../session/me.js';
import type { Tone } from '../ui/badge.js';
import { DecisionLink } from '../ui/decision-link.js';
import { Time } from '../ui/time.js';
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

const reviewWords = { approve: 'Approved', reject: 'Rejected', expire: 'Expired' };

interface OutcomeProps {
  readonly decision: Decision;
  /** What this person has just asked for, and the answer to that. Someone else may have been quicker. */
  readonly asked?: { readonly verdict: Verdict; readonly decision: Decision };
}

/** How a proposal stands, and who last reviewed it. */
export function Outcome({ decision, asked }: OutcomeProps): JSX.Element {
  const me = useMe();
  const { id, at, action, review, awaiting = [], calls = [] } = decision;
  const first = asked?.decision.review;
  const isOwn = first?.by === me.id && first.verdict === asked?.verdict;
  const { tone, title, text } = standingOf(decision, isOwn);
  const isLate = asked && first?.by && !isOwn;
  return (
    <Notice
      tone={isLate ? 'warning' : tone}
      title={
        isLate
          ? `Too late to ${asked.verdict}: it was already ${reviewWords[first.verdict].toLowerCase()}`
          : title
      }
    >
      <div class="stack stack-tight">
        <p>
          <VisibleText text={text} />
        </p>
        {awaiting.map((hold, index) => (
          <p key={index}>
            <code>{hold.rule}</code> waits for {approversOf(hold)}
            {hold.count && ', counting those who have approved'}.
          </p>
        ))}
        {calls.map((call) => (
          <CallAnswer key={call.id} call={call} />
        ))}
        <p class="small">
          <code>{action}</code> {review ? reviewWords[review.verdict].toLowerCase() : 'proposed'}
          {review?.by && <> by {review.by === me.id ? 'you' : <VisibleText text={review.by} />}</>},{' '}
          <Time at={at} seconds /> · Decision <DecisionLink id={id} />
        </p>
      </div>
    </Notice>
  );
}

function standingOf(decision: Decision, isOwn: boolean): { tone: Tone; title: string; text: string } {
  const { outcome, findings, review, calls = [] } = decision;
  if (outcome === 'allowed') {
    const isSound = calls.every(({ state }) => state === 'queued' || state === 'succeeded');
    return {
      tone: isSound ? 'success' : 'warning',
      title: review ? 'Approved' : 'Allowed',
      text: 'The proposal is committed.',
    };
  }
  if (outcome === 'pending') {
    const title = isOwn ? 'Your approval is recorded, and it needs another' : 'Waiting for someone else';
    return { tone: 'info', title, text: 'Nothing is written yet.' };
  }
  const ending = findings.find(({ stage, effect }) => stage === 'approval' && effect === 'deny')?.rule ?? '';
  const [tone, title] = endings.get(ending) ?? ['danger', 'Not carried out: the contract denies it'];
  return {
    tone,
    title,
    text: `${ending === 'stale' ? staleExplanation : whyDenied(decision)} Nothing was written or sent.`,
  };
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
        const writes = request.writes.filter((write) => write.entity === entity && write.id === id);
        const running = writes.flatMap((write) => write.running ?? []);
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
              <FieldRows
                values={Object.fromEntries(figures)}
                currencies={writes[0]?.currencies}
                originOf={(name) => fieldOf(untrusted, name)}
              />
            </Panel>
          )
        );
      })}
    </>
  );
}
