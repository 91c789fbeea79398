import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { useAction, useResource } from '../api/hooks.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { Notice } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { draft, isEdited, isTestFile, type Draft } from './draft.js';
import { FilesPanel } from './files-panel.js';
import { Results } from './results.js';
import { StoredRecordsPanel } from './stored-records-panel.js';
import { TrialPanel } from './trial-panel.js';
import { useAnalysis } from './use-analysis.js';
import { loadVersion } from './versions.js';
import './contract.css';
import './playground.css';

export function PlaygroundPage(): JSX.Element {
  const current = draft.use();
  const [isAsking, setAsking] = useState(false);
  const active = useResource(async (signal) => {
    const base = await loadVersion('active', signal);
    const kept = draft.get();
    const keeps = kept && (kept.base.id === base.id || isEdited(kept));
    if (!keeps) draft.set({ base, files: base.files });
    return base;
  }, []);
  const close = (): void => {
    setAsking(false);
  };
  const restart = useAction(async () => {
    const base = await loadVersion('active');
    draft.set({ base, files: base.files });
    active.reload();
    close();
  });
  return (
    <Page
      title="Playground"
      description="Edit a draft and try proposals on sample records. Nothing here is stored, logged or sent to another system."
      actions={
        <Button
          disabled={!active.data}
          onClick={() => {
            setAsking(true);
          }}
        >
          Start again
        </Button>
      }
    >
      <Loaded resource={active}>
        {({ id }) =>
          current && (
            <>
              {current.base.id !== id && (
                <Notice tone="warning">The active contract has changed since this draft was begun.</Notice>
              )}
              <Workbench draft={current} />
            </>
          )
        }
      </Loaded>
      {isAsking && (
        <Dialog
          title="Start again from the active contract?"
          confirmLabel="Discard the draft"
          danger
          action={restart}
          onClose={close}
        >
          <p>Your edits and the sample are dropped.</p>
        </Dialog>
      )}
    </Page>
  );
}

function Workbench({ draft: current }: { draft: Draft }): JSX.Element {
  const { files, choice, trial } = current;
  const answer = useAnalysis(
    useMemo(
      () => ({
        files,
        trial,
        sample: trial === undefined ? choice : undefined,
        run_tests: files.some(isTestFile),
      }),
      [files, choice, trial],
    ),
  );
  return (
    <>
      <div class="playground-layout">
        <FilesPanel files={files} answer={answer} />
        <TrialPanel draft={current} answer={answer} />
      </div>
      <Results answer={answer} />
      <StoredRecordsPanel files={files} />
    </>
  );
}
