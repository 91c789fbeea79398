import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api, path, type Received } from '../api/api.js';
import { useAction } from '../api/hooks.js';
import { Dialog } from '../ui/dialog.js';
import { Field } from '../ui/field.js';
import { CallAnswer, MarkedValues, useCall } from './call-answer.js';
import type { ListedCall as SentCall } from '../../server/api/calls/calls.schemas.js';

export type ListedCall = Received<SentCall>;

const verdicts = [
  {
    value: 'succeeded',
    label: 'It happened',
    hint: 'It is recorded as succeeded.',
  },
  {
    value: 'failed',
    label: 'It did not happen',
    hint: 'It is recorded as failed, and is not sent again.',
  },
  {
    value: 'resend',
    label: 'It did not happen: send it again',
    hint: 'If it did happen after all, it may now happen twice.',
  },
];

export function SettleDialog({ call, onDone, onClose }: CallDialogProps): JSX.Element {
  const [state, setState] = useState('');
  const verdict = verdicts.find(({ value }) => value === state);
  const { attempts } = call;
  const present = useCall(call.id).data;
  const settle = useAction(async () => {
    if (!verdict) throw new Error('Say what the other system shows.');
    await (state === 'resend'
      ? api.post(path`/v1/calls/${call.id}/resend`, { body: { attempts } })
      : api.post(path`/v1/calls/${call.id}/settle`, { body: { state, attempts } }));
    onDone(state === 'resend' ? 'You chose to send it again' : `Recorded as ${state}`);
  });
  return (
    <Dialog title={`Settle ${call.operation}`} confirmLabel="Settle" action={settle} onClose={onClose}>
      <Arguments call={call} />
      {present && <CallAnswer call={present} />}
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
    onDone(state === 'unknown' ? 'Cancelled, but an earlier attempt must still be settled' : 'Cancelled');
  });
  return (
    <Dialog
      title={`Cancel ${call.operation}`}
      confirmLabel="Do not send it"
      danger
      action={cancel}
      onClose={onClose}
    >
      <Arguments call={call} />
      <p>Any records that its proposal wrote stay written. This is logged under your name.</p>
    </Dialog>
  );
}

export function GiveBackDialog({ call, onDone, onClose }: CallDialogProps): JSX.Element {
  const giveBack = useAction(async () => {
    await api.post(path`/v1/calls/${call.id}/give-back`);
    onDone('What its proposal drew is given back');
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

export function Arguments({ call }: { call: ListedCall }): JSX.Element {
  return <MarkedValues values={call.arguments} untrusted={call.untrusted} currencies={call.currencies} />;
}

export function Draws({ call }: { call: ListedCall }): JSX.Element {
  const values = Object.fromEntries(call.draws.map(({ total, amount }) => [total, amount]));
  const currencies = Object.fromEntries(
    call.draws.flatMap(({ total, currency }) => (currency ? [[total, currency]] : [])),
  );
  return <MarkedValues values={values} currencies={currencies} />;
}

export interface CallDialogProps {
  readonly call: ListedCall;
  readonly onDone: (title: string) => void;
  readonly onClose: () => void;
}
