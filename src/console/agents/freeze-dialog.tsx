import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../api/api.js';
import { requireAllowed, type Decision } from '../api/decision.js';
import { useAction } from '../api/hooks.js';
import { Dialog } from '../ui/dialog.js';
import { Field } from '../ui/field.js';
import { VisibleText } from '../ui/visible-text.js';
import type { FreezeTarget } from '../../core/decision/state/state.js';

const reaches = [
  { value: 'some', label: 'The agents that I name' },
  { value: 'all', label: 'Every agent, for everyone' },
];

interface FreezeDialogProps {
  readonly onFrozen: (target: FreezeTarget) => void;
  readonly onClose: () => void;
}

export function FreezeDialog({ onFrozen, onClose }: FreezeDialogProps): JSX.Element {
  const [reach, setReach] = useState('some');
  const [agent, setAgent] = useState('');
  const [actor, setActor] = useState('');
  const all = reach === 'all';
  const freeze = useAction(async () => {
    const named = { agent: agent.trim() || null, actor: actor.trim() || null };
    if (!all && !named.agent && !named.actor) throw new Error('Name an agent, whom it acts for, or both.');
    requireAllowed(await api.post<Decision>('/v1/freezes', { body: all ? { all } : named }));
    onFrozen(all ? { agent: null, actor: null } : named);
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
            hint="Its exact name. Leave it empty for any agent."
          />
          <Field
            label="Acting for"
            value={actor}
            onChange={setActor}
            hint="The actor's exact id, as denials show it. Leave it empty for anyone."
          />
        </>
      )}
    </Dialog>
  );
}

export function TargetName({ target: { actor, agent } }: { target: FreezeTarget }): JSX.Element {
  return (
    <span>
      <strong>{agent === null ? 'Every agent' : <VisibleText text={agent} />}</strong>{' '}
      <span class="muted">acting for</span>{' '}
      <strong>{actor === null ? 'anyone' : <VisibleText text={actor} />}</strong>
    </span>
  );
}
