import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api, type Listing, type Received } from '../api/api.js';
import { requireAllowed } from '../api/decision.js';
import { useAction, useResource } from '../api/hooks.js';
import { Dialog } from '../ui/dialog.js';
import { Field } from '../ui/field.js';
import { Notice } from '../ui/notice.js';
import { VisibleText } from '../ui/visible-text.js';
import type { FreezeTarget } from '../../core/decision/state/state.js';
import type { Freezing as SentFreezing } from '../../server/api/freezes/freezes.schemas.js';

export type Freezing = Received<SentFreezing>;
type NamedTarget = FreezeTarget & { readonly user?: string | null };

const maxNamed = 5;

const reaches = [
  { value: 'some', label: 'The agents that I name' },
  { value: 'all', label: 'Every agent, for everyone' },
];

interface FreezeDialogProps {
  readonly initial?: Partial<FreezeTarget>;
  readonly onFrozen: (freezing: Freezing) => void;
  readonly onClose: () => void;
}

export function FreezeDialog({ initial, onFrozen, onClose }: FreezeDialogProps): JSX.Element {
  const [reach, setReach] = useState('some');
  const [agent, setAgent] = useState(initial?.agent ?? '');
  const [actor, setActor] = useState(initial?.actor ?? '');
  const seen =
    useResource((signal) => api.get<Listing<NamedTarget>>('/v1/agents', { signal }), []).data?.items ?? [];
  const all = reach === 'all';
  const freeze = useAction(async () => {
    // Spaces around a name are a slip, unless someone goes by it with them.
    const meant = (typed: string): string | null =>
      seen.some((each) => [each.actor, each.user, each.agent].includes(typed)) ? typed : typed.trim() || null;
    const named = { agent: meant(agent), actor: meant(actor) };
    if (!all && !named.agent && !named.actor) throw new Error('Name an agent, whom it acts for, or both.');
    const freezing = await api.post<Freezing>('/v1/freezes', { body: all ? { all } : named });
    requireAllowed(freezing);
    onFrozen(freezing);
  });
  return (
    <Dialog title="Freeze agents" confirmLabel="Freeze" danger action={freeze} onClose={onClose}>
      <p class="muted">Every proposal of theirs is denied from now on, until someone lifts the freeze.</p>
      <Field label="Which agents" value={reach} onChange={setReach} options={reaches} />
      {!all && (
        <>
          <Field
            label="Agent"
            value={agent}
            onChange={setAgent}
            suggestions={seen.flatMap((each) => each.agent ?? [])}
            hint="Its exact name. Leave it empty for any agent."
          />
          <Field
            label="Acting for"
            value={actor}
            onChange={setActor}
            suggestions={seen.flatMap((each) => each.user ?? each.actor ?? [])}
            hint="The user's name, as approvals show it, or their id, as denials do. Leave it empty for anyone."
          />
        </>
      )}
    </Dialog>
  );
}

/** Which agents a freeze has stopped, which may be none. */
export function FreezeResult({ freezing: { freeze, matches } }: { freezing: Freezing }): JSX.Element {
  if (matches?.length === 0) {
    return (
      <Notice tone="warning" title="Nothing matches, so no agent has been stopped">
        No proposal so far matches {freeze && <TargetName target={freeze} />}. Check the spelling. The freeze
        is kept for any agent that comes to match it, so lift it if it was a mistake.
      </Notice>
    );
  }
  const stopped = matches ?? [{ actor: null, agent: null }];
  return (
    <Notice tone="success" title="Now frozen">
      {stopped.slice(0, maxNamed).map((match, index) => (
        <p key={index}>
          <TargetName target={match} />
        </p>
      ))}
      {stopped.length > maxNamed && <p>And others.</p>}
    </Notice>
  );
}

export function TargetName({ target: { actor, user, agent } }: { target: NamedTarget }): JSX.Element {
  return (
    <span>
      <strong>{agent === null ? 'Every agent' : <VisibleText text={agent || 'An unnamed agent'} />}</strong>{' '}
      <span class="muted">acting for</span>{' '}
      <strong>{actor === null ? 'anyone' : <VisibleText text={user ?? actor} />}</strong>
      {actor !== null && user && user !== actor && (
        <>
          {' '}
          <code class="muted small">
            <VisibleText text={actor} />
          </code>
        </>
      )}
    </span>
  );
}
