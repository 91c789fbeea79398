import type { JSX } from 'preact';
import { useId } from 'preact/hooks';
import { Icon } from '../../ui/icon.js';
import { Time } from '../../ui/time.js';
import type { CheckResult, LogCheck } from './log-checker.js';
import './log-badge.css';

const looks = {
  checking: { label: 'Checking the log', tone: 'neutral', icon: 'clock' },
  verified: { label: 'Log verifies for this page', tone: 'success', icon: 'shield' },
  failed: { label: 'Log does not verify', tone: 'danger', icon: 'alert' },
  unchecked: { label: 'Log not checked', tone: 'warning', icon: 'alert' },
} as const;

interface LogBadgeProps {
  readonly check: LogCheck;
  /** What was compared with the log, in the plural. */
  readonly items: string;
}

/** Says whether the log verifies, and when pressed, what that covers. */
export function LogBadge({ check: { verdict, shownCount }, items }: LogBadgeProps): JSX.Element {
  const id = useId();
  const { label, tone, icon } = looks[verdict?.state ?? 'checking'];
  return (
    <>
      <button type="button" class={`button log-badge tone-${tone}`} popovertarget={id}>
        <Icon name={icon} />
        {label}
      </button>
      <div id={id} class="log-report" popover="auto">
        <div class="stack stack-tight">
          <h2>{label}</h2>
          {verdict?.state === 'verified' ? (
            <Checked {...verdict} shown={`${items} on this page (${shownCount})`} />
          ) : (
            <p>{verdict?.reason ?? 'This browser is fetching and checking the proofs.'}</p>
          )}
          <h3>Not checked here</h3>
          <ul>
            <li>Other entries, and whether the service left any out of this page.</li>
            <li>Counts, charts and exports.</li>
            <li>This page's own code, which comes from the service that it checks.</li>
          </ul>
          <p>
            To check the whole log without trusting the service, run <code>countersign audit verify</code>.
          </p>
        </div>
      </div>
    </>
  );
}

function Checked({
  head,
  earlier,
  shown,
}: Extract<CheckResult, { state: 'verified' }> & { shown: string }): JSX.Element {
  return (
    <>
      <h3>Checked in this browser</h3>
      <ul>
        <li>
          The checkpoint of {head.size.toLocaleString()} entries is signed by the key that this browser took
          on trust from the service on <Time at={head.since} />.<code class="log-key">{head.key}</code>
        </li>
        <li>
          {earlier
            ? `It is consistent with the checkpoint of ${earlier.size.toLocaleString()} entries that this browser kept last.`
            : 'This browser had no earlier checkpoint to compare it with. It has kept this one.'}
        </li>
        <li>The {shown} match entries that are proved to be under it.</li>
      </ul>
    </>
  );
}
