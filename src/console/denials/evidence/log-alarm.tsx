import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { path } from '../../api/api.js';
import { useAction } from '../../api/hooks.js';
import { Button } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import { Notice } from '../../ui/notice.js';
import { saveFile } from '../save-file.js';
import { forgetKept } from './kept-checkpoint.js';
import type { LogCheck } from './log-checker.js';

/** Shows nothing unless the check of the log failed. */
export function LogAlarm({ check: { verdict, again } }: { check: LogCheck }): JSX.Element | null {
  const [isAsking, setAsking] = useState(false);
  const forget = useAction(() => {
    forgetKept();
    setAsking(false);
    again();
    return Promise.resolve();
  });
  if (verdict?.state !== 'failed') return null;
  const { reason, decision, kept } = verdict;
  return (
    <Notice tone="danger" title="Do not rely on this page">
      <div class="stack stack-tight">
        <p>
          {reason} {decision && <a href={path`/console/decisions/${decision}`}>See the decision.</a>} Run{' '}
          <code>countersign audit verify</code> to check the whole log.
        </p>
        {kept && (
          <div class="row">
            <Button
              icon="download"
              onClick={() => {
                saveFile('checkpoint.txt', new Blob([kept.note]));
              }}
            >
              Save the kept checkpoint
            </Button>
            <Button
              onClick={() => {
                setAsking(true);
              }}
            >
              Trust this log instead
            </Button>
          </div>
        )}
      </div>
      {isAsking && (
        <Dialog
          title="Trust this log instead?"
          confirmLabel="Forget and trust"
          danger
          action={forget}
          onClose={() => {
            setAsking(false);
          }}
        >
          <p>
            This browser will forget the key and checkpoint that it kept, which are your evidence of the
            change. Go on only if you know why the log was replaced, as it is each time that the demo starts.
          </p>
        </Dialog>
      )}
    </Notice>
  );
}
