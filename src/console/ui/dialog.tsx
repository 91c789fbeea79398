import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { Action } from '../api/hooks.js';
import { Button } from './button.js';
import { ErrorNotice } from './notice.js';

interface DialogProps {
  readonly title: string;
  readonly confirmLabel: string;
  readonly danger?: boolean;
  readonly action: Action<[]>;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

/**
 * Asks before an action. It is open for as long as it is rendered, and gives the focus back afterwards.
 * A request that has been sent cannot be called back, so until it is answered nothing cancels the dialog.
 */
export function Dialog({ title, confirmLabel, danger, action, onClose, children }: DialogProps): JSX.Element {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog
      class="dialog"
      ref={dialog}
      aria-labelledby={id}
      closedby={action.busy ? 'none' : undefined}
      onCancel={(event) => {
        if (action.busy) event.preventDefault();
      }}
      onClose={onClose}
    >
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          action.run();
        }}
      >
        <h2 id={id}>{title}</h2>
        {children}
        <ErrorNotice error={action.error} />
        <div class="row dialog-actions">
          <Button disabled={action.busy} onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" variant={danger ? 'danger' : 'primary'} busy={action.busy}>
            {confirmLabel}
          </Button>
        </div>
      </form>
    </dialog>
  );
}
