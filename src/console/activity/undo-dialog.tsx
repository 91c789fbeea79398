import type { ComponentChildren, JSX } from 'preact';
import { hasEffect, undoInParts, type UndoResult, type UndoTarget } from '../../client/activity.js';
import { api } from '../api/api.js';
import { useAction, useResource } from '../api/hooks.js';
import { Dialog } from '../ui/dialog.js';
import { Notice } from '../ui/notice.js';
import { Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import { ProposerName } from './activity-panels.js';

const undoings = { create: 'restore', update: 'revert', delete: 'remove' };

interface UndoDialogProps {
  readonly target: UndoTarget;
  readonly onUndone: (result: UndoResult) => void;
  readonly onClose: () => void;
}

export function UndoDialog({ target, onUndone, onClose }: UndoDialogProps): JSX.Element {
  const send = (isPreview: boolean, signal?: AbortSignal): Promise<UndoResult> =>
    undoInParts((body) => api.post('/v1/undo', { body, signal }), { ...target, dry_run: isPreview });
  const preview = useResource((signal) => send(true, signal), [target]);
  const undo = useAction(async () => {
    if (!preview.data) throw new Error('Wait for the preview.');
    if (hasEffect(preview.data)) onUndone(await send(false));
    else onClose();
  });
  const isIdle = preview.data && !hasEffect(preview.data);
  return (
    <Dialog
      title="Undo this?"
      confirmLabel={isIdle ? 'Close' : 'Undo'}
      danger={!isIdle}
      action={undo}
      onClose={onClose}
    >
      {!('decision' in target) && (
        <p class="muted">
          From {target.from ? <Time at={target.from} seconds /> : 'the very start'} to{' '}
          {target.to ? <Time at={target.to} seconds /> : 'now'}. An undo does not freeze the agent.
        </p>
      )}
      <Loaded resource={preview}>{(result) => <UndoSummary result={result} />}</Loaded>
      {undo.error !== undefined && <p>A part may be undone already. It is safe to run it again.</p>}
    </Dialog>
  );
}

export function UndoSummary({ result }: { result: UndoResult }): JSX.Element {
  const { dry_run: isPreview, agents, counts, undone, withdrawn, conflicts, calls } = result;
  if (agents.length === 0)
    return (
      <Notice tone="warning" title="No agent matches">
        Check the names.
      </Notice>
    );
  const decisions = `${counts.undone} ${counts.undone === 1 ? 'decision' : 'decisions'}`;
  const title = hasEffect(result)
    ? `${decisions} ${isPreview ? 'would be undone' : 'undone'}`
    : 'There is nothing that can be undone';
  return (
    <div class="stack-tight">
      <Notice
        tone={counts.conflicts > 0 ? 'warning' : isPreview || !hasEffect(result) ? 'info' : 'success'}
        title={title}
      >
        {agents.map((each, place) => (
          <div key={place}>
            <ProposerName proposer={each} />
          </div>
        ))}
        {counts.already_undone > 0 && <div>Undone before: {counts.already_undone}</div>}
      </Notice>
      <Listed title={isPreview ? 'To undo' : 'Undone'} count={counts.undone}>
        {undone.map(({ decision, action, records }) => (
          <li key={decision}>
            <code>{action}</code>:{' '}
            <VisibleText
              text={records
                .map(({ operation, entity, id }) => `${undoings[operation]} ${entity} ${id}`)
                .join(', ')}
            />
          </li>
        ))}
      </Listed>
      <Listed
        title={isPreview ? 'Waiting proposals to deny' : 'Waiting proposals denied'}
        count={counts.withdrawn}
      >
        {withdrawn.map(({ decision, action, at }) => (
          <li key={decision}>
            <code>{action}</code> <Time at={at} />
          </li>
        ))}
      </Listed>
      <Listed title="Conflicts, left alone" count={counts.conflicts} open>
        {conflicts.map(({ decision, action, id = '', message }) => (
          <li key={decision}>
            <code>{action}</code> <VisibleText text={`${id} — ${message}`} />
          </li>
        ))}
      </Listed>
      <Listed title="Calls, which cannot be taken back once sent" count={counts.calls} open>
        {calls.map(({ id, operation, state, cancelled }) => (
          <li key={id}>
            <code>{operation}</code>{' '}
            {cancelled ? (isPreview ? 'queued, to be cancelled' : `${state} (cancelled)`) : state}
          </li>
        ))}
      </Listed>
    </div>
  );
}

function Listed({
  title,
  count,
  open,
  children,
}: {
  title: string;
  count: number;
  open?: boolean;
  children: ComponentChildren[];
}): JSX.Element | null {
  if (count === 0) return null;
  return (
    <details open={open}>
      <summary>
        {title}: {count}
      </summary>
      <ul class="activity-list" tabIndex={0} aria-label={title}>
        {children}
        {count > children.length && <li class="muted">and {count - children.length} more</li>}
      </ul>
    </details>
  );
}
