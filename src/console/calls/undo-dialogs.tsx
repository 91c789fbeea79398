import type { JSX } from 'preact';
import { api, path } from '../api/api.js';
import { useAction } from '../api/use-action.js';
import { Dialog } from '../ui/dialog.js';
import { ValueView } from '../ui/value-view.js';
import type { CallDialogProps, ListedCall } from './listed-call.js';

export function CancelDialog({ call, onDone, onClose }: CallDialogProps): JSX.Element {
  const cancel = useAction(async () => {
    const { state } = await api.post<{ state: string }>(path`/v1/calls/${call.id}/cancel`);
    const doubt =
      state === 'unknown' ? ' An earlier attempt may have happened, so it must still be settled.' : '';
    onDone(`The call ${call.operation} is cancelled.${doubt}`);
  });
  return (
    <Dialog
      title={`Cancel ${call.operation}`}
      confirmLabel="Do not send it"
      danger
      action={cancel}
      onClose={onClose}
    >
      <ValueView value={call.arguments} />
      <p>Any records that its proposal wrote stay written. This is logged under your name.</p>
    </Dialog>
  );
}

export function GiveBackDialog({ call, onDone, onClose }: CallDialogProps): JSX.Element {
  const giveBack = useAction(async () => {
    await api.post(path`/v1/calls/${call.id}/give-back`);
    onDone(`What the proposal of ${call.operation} drew is given back.`);
  });
  return (
    <Dialog title="Give back the draws" confirmLabel="Give back" action={giveBack} onClose={onClose}>
      <Draws call={call} />
      <p>
        All of this can then be spent again, although the proposal's records stay written and its other calls
        may have succeeded. This is logged under your name.
      </p>
    </Dialog>
  );
}

export function Draws({ call }: { call: ListedCall }): JSX.Element {
  return <ValueView value={Object.fromEntries(call.draws.map(({ total, amount }) => [total, amount]))} />;
}
