import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { useAction, useResource } from '../api/hooks.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { Notice } from '../ui/notice.js';
import { Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { AttackPanel } from './attack-panel.js';
import { draft, followActive, isTestFile, type Draft } from './draft.js';
import { FilesPanel } from './files-panel.js';
import { ReplayPanel } from './replay-panel.js';
import { Results } from './results.js';
import { StoredRecordsPanel } from './stored-records-panel.js';
import { TrialPanel } from './trial-panel.js';
import { useAnalysis } from './use-analysis.js';
import { loadVersion, useHistory } from './versions.js';
import './contract.css';
import './playground.css';

export function PlaygroundPage(): JSX.Element {
  const current = draft.use();
  const [isAsking, setAsking] = useState(false);
  const history = useHistory();
  const activeId = history.data?.items[0]?.id;
  const active = useResource(
    async (signal) => {
      if (activeId) followActive(await loadVersion(activeId, signal));
      return activeId;
    },
    [activeId],
  );
  const close = (): void => {
    setAsking(false);
  };
  const restart = useAction(async () => {
    const base = await loadVersion('active');
    draft.set({ base, files: base.files });
    history.reload();
    close();
  });
  return (
    <Page
      title="Playground"
      description="Edit a draft and try proposals on sample records. Nothing here is stored, logged or sent to another system."
      actions={
        <Button
          disabled={!current}
          onClick={() => {
            setAsking(true);
          }}
        >
          Start again
        </Button>
      }
    >
      {current ? (
        <Workbench draft={current} activeId={active.data} />
      ) : (
        <Loaded resource={history.data ? active : { ...history, data: undefined }}>{() => null}</Loaded>
      )}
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

function Workbench({
  draft: current,
  activeId,
}: {
  draft: Draft;
  activeId: string | undefined;
}): JSX.Element {
  const { base, files, choice, trial } = current;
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
  const isBehind = activeId !== undefined && activeId !== base.id && activeId !== answer.analysis?.contract;
  return (
    <>
      {isBehind && (
        <Notice tone="warning" title="The active contract has changed since this draft was begun">
          Publishing the draft as it is would undo <a href="/console/contract?view=changes">those changes</a>.
        </Notice>
      )}
      <div class="playground-layout">
        <FilesPanel draft={current} answer={answer} />
        <TrialPanel draft={current} answer={answer} />
      </div>
      <Results answer={answer} />
      <AttackPanel files={files} />
      <StoredRecordsPanel files={files} />
      <ReplayPanel files={files} />
    </>
  );
}
