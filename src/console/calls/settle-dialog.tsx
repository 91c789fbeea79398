import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api, path } from '../api/api.js';
import { useAction } from '../api/use-action.js';
import { Dialog } from '../ui/dialog.js';
import { Field } from '../ui/field.js';
import { ValueView } from '../ui/value-view.js';
import type { CallDialogProps } from './listed-call.js';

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
