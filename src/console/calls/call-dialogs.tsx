import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api, path, type Received } from '../api/api.js';
import { useAction } from '../api/hooks.js';
import { Dialog } from '../ui/dialog.js';
import { Field } from '../ui/field.js';
import { ValueView } from '../ui/value-view.js';
import type { ListedCall as SentCall } from '../../server/api/calls/calls.schemas.js';

export type ListedCall = Received<SentCall>;

const verdicts = [
  {
    value: 'succeeded',
    label: 'It happened',
    hint: 'It is recorded as succeeded.',
    done: 'is recorded as succeeded',
  },
  {
    value: 'failed',
    label: 'It did not happen',
    hint: 'It is recorded as failed, and is not sent again.',
    done: 'is recorded as failed',
  },
  {
    value: 'resend',
    label: 'It did not happen: send it again',
    hint: 'If it did happen after all, it may now happen twice.',
    done: 'is being sent again',
  },
];

export function SettleDialog({ call, onDone, onClose }: CallDialogProps): JSX.Element {
  const [state, setState] = useState('');
  const verdict = verdicts.find(({ value }) => value === state);
  const settle = useAction(async () => {
    if (!verdict) throw new Error('Say what the other system shows.');
    await (state === 'resend'
      ? api.post(path`/v1/calls/${call.id}/resend`)
      : api.post(path`/v1/calls/${call.id}/settle`, { body: { state } }));
    onDone(`The call ${call.operation} ${verdict.done}.`);
  });
  return (
    <Dialog title={`Settle ${call.operation}`} confirmLabel="Settle" action={settle} onClose={onClose}>
      <ValueView value={call.arguments} />
      <Field
        label="What does the other system show?"
        value={state}
        onChange={setState}
        options={[{ value: '', label: 'Choose…' }, ...verdicts]}
        hint={verdict?.hint ?? 'Look there first. Your answer is logged under your name.'}
      />
    </Dialog>
  );
}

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

export interface CallDialogProps {
  readonly call: ListedCall;
  readonly onDone: (message: string) => void;
  readonly onClose: () => void;
}
