import type { JSX } from 'preact';
import type { Proposer } from '../../client/activity.js';
import type { FreezeTarget } from '../../core/decision/state/state.js';
import { TargetName } from '../agents/freeze-dialog.js';
import { api, type Listing } from '../api/api.js';
import { requireAllowed, type Decision } from '../api/decision.js';
import { useAction } from '../api/hooks.js';
import { Dialog } from '../ui/dialog.js';

interface ConfirmFreezeProps {
  readonly target: FreezeTarget;
  readonly onFrozen: () => void;
  readonly onClose: () => void;
}

/** Freezes the agents whose activity is shown: those of every subject that the user's name stands for. */
export function ConfirmFreeze({ target, onFrozen, onClose }: ConfirmFreezeProps): JSX.Element {
  const freeze = useAction(async () => {
    const { actor: user, agent } = target;
    const { items } = await api.get<Listing<Proposer>>('/v1/agents', { query: { user, agent, limit: 500 } });
    if (items.length === 0) throw new Error('No agent matches, so nothing was frozen. Check the names.');
    for (const actor of user === null ? [null] : new Set(items.map((each) => each.actor)))
      requireAllowed(await api.post<Decision>('/v1/freezes', { body: { actor, agent } }));
    onFrozen();
  });
  return (
    <Dialog title="Freeze this agent?" confirmLabel="Freeze" danger action={freeze} onClose={onClose}>
      <p>
        <TargetName target={target} /> will have every proposal denied, until someone lifts the freeze.
      </p>
    </Dialog>
  );
}
